_target_: lagbandit.worlds.delays.uniform
