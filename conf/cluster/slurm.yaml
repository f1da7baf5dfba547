# Ray on all the nodes of the SLURM job whose batch script runs the command, started and stopped by it.
kind: slurm
