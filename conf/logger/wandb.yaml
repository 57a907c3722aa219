_target_: gamebias.loggers.Wandb
project: gamebias
entity: null
mode: null
