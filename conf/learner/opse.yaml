_target_: lagbandit.learners.opse.Opse
