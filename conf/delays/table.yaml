_target_: lagbandit.readers.delay_table.read_delay_table
