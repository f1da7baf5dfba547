_target_: lagbandit.readers.plays.read_plays
