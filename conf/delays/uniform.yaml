_target_: lagbandit.problems.delays.uniform
