_target_: fast.Fast
