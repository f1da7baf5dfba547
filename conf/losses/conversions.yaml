_target_: lagbandit.worlds.stochastic.Conversions
