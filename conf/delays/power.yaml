_target_: lagbandit.problems.delays.power
