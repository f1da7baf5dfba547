"""The report: a page, its figures and tables, and the same news for the terminal."""
