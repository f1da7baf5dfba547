"""Everything that extends Numba's compiler. docs/development/compiler.md explains it."""
