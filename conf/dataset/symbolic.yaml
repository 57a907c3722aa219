_target_: gamebias.datasets.symbolic.symbolic
attributes: 3
values: 6
