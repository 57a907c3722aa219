_target_: gamebias.games.reconstruction.Reconstruction
layers: 3
