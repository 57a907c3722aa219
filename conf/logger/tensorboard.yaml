_target_: gamebias.loggers.Tensorboard
