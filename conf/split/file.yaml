_target_: gamebias.datasets.splits.file
