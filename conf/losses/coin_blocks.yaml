_target_: lagbandit.problems.losses.coin_blocks
