_target_: lagbandit.problems.stochastic.Iid
