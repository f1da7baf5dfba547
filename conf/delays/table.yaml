_target_: lagbandit.problems.delay_table.read_delay_table
