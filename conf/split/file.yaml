_target_: gamebias.datasets.splits.file
copies: refuse  # or train: what becomes of held-out copies of training items
