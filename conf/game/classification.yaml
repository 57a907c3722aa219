_target_: gamebias.games.classification.Classification
attributes: null
known: 0
layers: 3
activation: relu
