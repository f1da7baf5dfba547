"""Writes a table in each format, keeping users' text as text. `templates/macros.html` writes the HTML."""
