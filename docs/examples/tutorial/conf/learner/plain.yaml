_target_: plain.Plain
