_target_: lagbandit.learners.dada_exp3.DadaExp3Skipping
