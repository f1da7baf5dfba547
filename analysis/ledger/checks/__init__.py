"""The kinds of check that a ledger entry can make. Each module's `find` judges one check on some cells."""
