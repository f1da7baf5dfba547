_target_: lagbandit.learners.delayed_ucb.DelayedUcb
