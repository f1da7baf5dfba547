_target_: lagbandit.worlds.losses.hidden_arm
