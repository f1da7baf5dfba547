# Ray on this machine, started and stopped by the command.
kind: local
cpus: null  # every core
