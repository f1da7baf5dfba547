_target_: lagbandit.problems.delays.spikes
