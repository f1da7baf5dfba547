_target_: lagbandit.problems.stochastic.RandomMeans
