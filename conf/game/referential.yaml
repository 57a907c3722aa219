_target_: gamebias.games.referential.Referential
candidates: 2
score_candidates: null
score_pool: split
distractors: random
redraw: true
layers: 3
encoder: mlp
