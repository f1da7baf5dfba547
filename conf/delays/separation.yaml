_target_: lagbandit.problems.delays.separation
