"""What several learners share: data structures, a solver, counters, and the theorems behind their bounds."""
