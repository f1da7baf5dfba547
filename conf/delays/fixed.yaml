_target_: lagbandit.worlds.delays.fixed
