_target_: lagbandit.worlds.delays.arya_yang
