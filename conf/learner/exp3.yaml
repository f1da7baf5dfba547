_target_: lagbandit.learners.exp3.Exp3
