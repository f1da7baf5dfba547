"""Lemmas: the inequalities that `--claim` states of every run, or of the mean. docs/lemmas.md teaches them.

`statement` reads one, `sides` evaluates it on the traces, and `verdicts` judges it.
"""
