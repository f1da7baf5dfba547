"""Reads losses, delays and logs from users' files. docs/files.md describes what is accepted."""
