_target_: gamebias.games.contrastive.Contrastive
candidates: null
score_candidates: null
layers: 3
