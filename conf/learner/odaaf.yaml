_target_: lagbandit.learners.odaaf.Odaaf
