_target_: lagbandit.learners.dexp3.Dexp3
