"""A file for each check. Each has a function `check`, and suite.py gives the names that users see."""
