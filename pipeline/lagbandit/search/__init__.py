"""The adversary: a search for the game with the largest regret / bound. docs/search.md describes it."""
