_target_: lagbandit.learners.exp4.Exp4
