_target_: lagbandit.worlds.changing.ChangingConversions
