_target_: lagbandit.worlds.stochastic.Iid
