"""Presents results: as a page with figures and tables, in the terminal, and in a notebook."""
