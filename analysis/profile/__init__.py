"""The page and terminal output of `lagbandit profile`."""
