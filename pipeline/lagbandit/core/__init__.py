"""What lagbandit does, as a library. The commands and the Python interface are thin fronts on it."""
