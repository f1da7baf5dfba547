"""What several learners share: weights, a solver, counters, and the theorems that their bounds rest on."""
