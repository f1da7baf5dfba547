"""Runs tasks on a Ray cluster, from a child process."""
