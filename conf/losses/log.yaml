_target_: lagbandit.readers.play_log.read_plays
