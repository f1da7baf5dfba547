"""`lagbandit prune`: `selection.py` decides what goes, and `removal.py` removes it."""
