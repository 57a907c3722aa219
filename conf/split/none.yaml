_target_: gamebias.datasets.splits.none
validation_fraction: 0.0
