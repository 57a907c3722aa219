_target_: gamebias.optimisers.sgd
momentum: 0.0
nesterov: false
weight_decay: 0.0
