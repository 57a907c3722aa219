_target_: gamebias.channels.vq.VQ
codes: 7
commitment: 0.25
length: 3
width: 4
sigma: 0.0
