_target_: lagbandit.learners.fixed_share.FixedShare
