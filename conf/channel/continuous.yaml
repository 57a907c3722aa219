_target_: gamebias.channels.continuous.Continuous
sigma: 0.1
length: 3
width: 4
