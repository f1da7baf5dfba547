_target_: lagbandit.worlds.contexts.Policies
