_target_: gamebias.agents.transformer.Transformer
hidden_size: 128
layers: 1
heads: 4
encoder_layers: 3
