_target_: lagbandit.problems.delays.lossy
