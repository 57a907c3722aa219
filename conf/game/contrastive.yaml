_target_: gamebias.games.contrastive.Contrastive
candidates: null
score_candidates: null
score_pool: split
layers: 3
