"""Plays a learner against a game: the learner's contract, the feedback models, and the loop over rounds."""
