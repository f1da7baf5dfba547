_target_: lagbandit.worlds.recipes.losses
