_target_: lagbandit.worlds.contexts.AryaYang
