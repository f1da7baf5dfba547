_target_: lagbandit.readers.loss_table.read_losses
