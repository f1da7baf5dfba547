"""What a search found, in words and on a page."""
