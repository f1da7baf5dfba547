"""`lagbandit bundle`: a zip file from which a referee reproduces a sweep. `driver.py` has the steps."""
