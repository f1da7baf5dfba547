_target_: lagbandit.worlds.loss_generators.coin_blocks
