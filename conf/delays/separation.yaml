_target_: lagbandit.worlds.delays.separation
