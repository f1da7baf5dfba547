_target_: lagbandit.worlds.losses.switching
