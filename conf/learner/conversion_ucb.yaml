_target_: lagbandit.learners.conversion_ucb.ConversionUcb
