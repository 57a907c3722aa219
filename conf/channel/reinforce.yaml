_target_: gamebias.channels.reinforce.Reinforce
entropy_bonus: 0.2
length: 3
vocab_size: 7
eos: false
length_cost: 0.0
noise: 0.0
