"""The command `run`: simulates a sweep, with more seeds where its verdicts need them."""
