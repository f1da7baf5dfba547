_target_: lagbandit.problems.recipes.losses
