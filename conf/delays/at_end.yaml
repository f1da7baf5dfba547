_target_: lagbandit.worlds.delay_generators.at_end
