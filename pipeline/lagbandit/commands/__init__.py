"""One module for each command, with `arguments(parser)` and `main(args, console)`, which returns an Exit."""
