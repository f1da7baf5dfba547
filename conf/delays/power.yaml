_target_: lagbandit.worlds.delays.power
