_target_: gamebias.games.modular.Modular
weights: null
offsets: null
layers: 3
activation: relu
