_target_: lagbandit.worlds.delays.at_end
