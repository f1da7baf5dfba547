_target_: lagbandit.learners.zimmert_seldin.ZimmertSeldin
