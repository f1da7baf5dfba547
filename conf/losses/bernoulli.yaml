_target_: lagbandit.worlds.losses.bernoulli
