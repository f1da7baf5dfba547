_target_: lagbandit.problems.losses.switching
