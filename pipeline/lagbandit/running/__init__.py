"""The command `run`, from a request to a stored sweep and its report. Other commands reuse its steps."""
