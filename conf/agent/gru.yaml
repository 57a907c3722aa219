_target_: gamebias.agents.recurrent.GRU
hidden_size: 256
embedding_size: null
layers: 1
encoder_layers: 3
embedding_std: null
