_target_: lagbandit.worlds.delay_generators.arya_yang
