_target_: lagbandit.problems.stochastic.Conversions
