_target_: lagbandit.worlds.delay_generators.by_arm
