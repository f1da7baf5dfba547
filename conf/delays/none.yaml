_target_: lagbandit.problems.delays.none
