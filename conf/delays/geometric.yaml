_target_: lagbandit.worlds.delays.geometric
