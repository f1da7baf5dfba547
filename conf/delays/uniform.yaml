_target_: lagbandit.worlds.delay_generators.uniform
