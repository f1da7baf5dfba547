_target_: lagbandit.problems.delays.fixed
