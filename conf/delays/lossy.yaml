_target_: lagbandit.worlds.delays.lossy
