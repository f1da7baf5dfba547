_target_: lagbandit.learners.delayed_hedge.DelayedHedge
