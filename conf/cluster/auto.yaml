# The cluster of a Ray job, the nodes of a SLURM job that has several, or else a local Ray.
# Built-in cells with less work than Ray's start run in the command's own process.
kind: auto
cpus: null  # every core; giving a number asks for a local Ray
