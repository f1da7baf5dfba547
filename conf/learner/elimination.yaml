_target_: lagbandit.learners.elimination.Elimination
