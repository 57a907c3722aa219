_target_: gamebias.datasets.splits.items
test_fraction: 0.2
validation_fraction: 0.0
