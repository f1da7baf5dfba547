_target_: lagbandit.learners.exp3_ix.Exp3Ix
