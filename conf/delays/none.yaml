_target_: lagbandit.worlds.delays.none
