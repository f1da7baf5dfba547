_target_: lagbandit.worlds.loss_generators.hidden_arm
