"""One module for each command. Each has `arguments(parser)` and `main(args, console)`, its exit status."""
