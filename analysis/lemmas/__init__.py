"""Lemmas: the inequalities that `--claim` states. docs/how-to/test-a-proof.md teaches them.

`statement` reads one, `sides` evaluates it on the traces, and `verdicts` judges it.
"""
