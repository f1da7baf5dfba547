_target_: fatigue.Fatigue
