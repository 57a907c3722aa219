_target_: gamebias.games.modular.Modular
weights: null
offsets: null
known: 0
layers: 3
activation: relu
