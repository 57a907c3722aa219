_target_: gamebias.datasets.splits.combinations
test_fraction: 0.2
