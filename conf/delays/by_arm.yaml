_target_: lagbandit.worlds.delays.by_arm
