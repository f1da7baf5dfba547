"""Everything that extends Numba's compiler. docs/compiler.md explains how the files fit together."""
