_target_: lagbandit.learners.qpm_d.QpmD
base: delayed_ucb
