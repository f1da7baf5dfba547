# No Ray: everything runs in the command's own process, for debugging.
kind: inline
