_target_: lagbandit.problems.delays.by_arm
