_target_: lagbandit.problems.plays.read_plays
