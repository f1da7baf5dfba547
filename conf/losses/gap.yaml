_target_: lagbandit.worlds.losses.gap
