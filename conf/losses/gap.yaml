_target_: lagbandit.worlds.loss_generators.gap
