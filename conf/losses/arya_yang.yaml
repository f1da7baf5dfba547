_target_: lagbandit.problems.contexts.AryaYang
