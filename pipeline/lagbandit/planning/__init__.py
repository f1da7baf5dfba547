"""Decides which cells to play and with how many seeds, checks that they can run, and has them played."""
