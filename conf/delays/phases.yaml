_target_: lagbandit.problems.recipes.delays
