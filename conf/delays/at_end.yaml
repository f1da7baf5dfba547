_target_: lagbandit.problems.delays.at_end
