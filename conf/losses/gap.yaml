_target_: lagbandit.problems.losses.gap
