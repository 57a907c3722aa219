_target_: gamebias.games.classification.Classification
attributes: null
layers: 3
activation: relu
