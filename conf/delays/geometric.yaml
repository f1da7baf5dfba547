_target_: lagbandit.problems.delays.geometric
