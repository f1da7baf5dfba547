_target_: lagbandit.readers.delays.read_delays
