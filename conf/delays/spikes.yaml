_target_: lagbandit.worlds.delays.spikes
