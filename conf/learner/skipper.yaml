_target_: lagbandit.learners.skipper.Skipper
