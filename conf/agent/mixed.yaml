_target_: gamebias.agents.mixed.Mixed
members: [lstm]
hidden_size: null
