# @package _global_
# Does a richer context give a richer language? Four games, each transferred to all four.
study: candidates
conditions:
  referential: [game=referential]
  referential-8: [game=referential, game.candidates=8]
  referential-32: [game=referential, game.candidates=32]
  reconstruction: [game=reconstruction]
train:
  epochs: 1000
  eval_every: 50
transfer:
  epochs: 500
  eval_every: 50
  games: [referential, referential-8, referential-32, reconstruction]
checkpoint:
  keep: false
