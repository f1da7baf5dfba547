_target_: lagbandit.problems.losses.hidden_arm
