_target_: gamebias.datasets.splits.classes
test_fraction: 0.2
validation_fraction: 0.0
