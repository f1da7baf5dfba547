_target_: lagbandit.readers.delay_column.read_delays
