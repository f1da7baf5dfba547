"""The protocol loop, and the compiler machinery that runs one seed in each SIMD lane."""
