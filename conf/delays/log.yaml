_target_: lagbandit.readers.log.read_log
