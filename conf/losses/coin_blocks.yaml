_target_: lagbandit.worlds.losses.coin_blocks
