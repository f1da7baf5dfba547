"""The statistics of a user's log: which rows can be compared, and what they say about the arms.

A reader parses a log into `Plays`, with its `Times`. `evidence.examine` then tests three assumptions:

1. Every row has had time to get its outcome (`censoring`, with the `waits`).
2. The arms had the same shares of the rows at all times (`shares`).
3. The arms' mean outcomes stayed the same (`changes`).

`doubts` says when no world can be made from the log, `resampling` makes the world's rows, and `comparison`
decides which arm is best. docs/methods/logs.md describes the methods.
"""
