_target_: lagbandit.worlds.recipes.delays
