_target_: lagbandit.learners.dada_exp3_ix.DadaExp3Ix
