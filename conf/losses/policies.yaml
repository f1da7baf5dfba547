_target_: lagbandit.problems.contexts.Policies
