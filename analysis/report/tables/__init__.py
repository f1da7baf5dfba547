"""The report's tables, by topic. `table` has their type, and `formats/` writes them out."""
