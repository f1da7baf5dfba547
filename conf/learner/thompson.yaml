_target_: lagbandit.learners.thompson.Thompson
