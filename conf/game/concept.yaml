_target_: gamebias.games.concept.Concept
candidates: 2
attributes: null
score_candidates: null
score_pool: split
layers: 3
