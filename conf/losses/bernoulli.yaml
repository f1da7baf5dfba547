_target_: lagbandit.problems.losses.bernoulli
