_target_: lagbandit.readers.delay_log.read_log
