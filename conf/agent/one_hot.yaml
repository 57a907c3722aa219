_target_: gamebias.agents.one_hot.OneHot
hidden_size: 128
encoder: linear
first_state: hidden
