# As `local`, except that built-in cells with less work than Ray's start run in the command's own process.
kind: auto
cpus: null  # every core; giving a number asks for Ray
