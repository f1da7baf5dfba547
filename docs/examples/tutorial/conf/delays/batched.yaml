_target_: office.batched
