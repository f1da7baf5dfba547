_target_: lagbandit.learners.bold.Bold
