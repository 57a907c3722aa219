_target_: gamebias.agents.egg.EGG
hidden_size: 256
embedding_size: null
cell: lstm
encoder: null
