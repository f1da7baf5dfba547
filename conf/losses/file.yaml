_target_: lagbandit.readers.losses.read_losses
