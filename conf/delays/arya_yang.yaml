_target_: lagbandit.problems.delays.arya_yang
