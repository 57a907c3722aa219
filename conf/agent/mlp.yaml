_target_: gamebias.agents.mlp.MLP
hidden_size: 256
layers: 1
encoder_layers: 3
