"""Plays the cells of a sweep, in this process or on Ray, and stores their traces."""
