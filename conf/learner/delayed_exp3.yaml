_target_: lagbandit.learners.delayed_exp3.DelayedExp3
