_target_: lagbandit.worlds.stochastic.RandomMeans
