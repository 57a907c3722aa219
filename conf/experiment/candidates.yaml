# @package _global_
# Does a richer context give a richer language? Four games, each transferred to all four.
study: candidates
question: Does choosing among more candidates give a more compositional and more expressive language?
source: "An extension of [Guo et al. (2020)](https://arxiv.org/abs/2012.02875)"
conditions:
  referential: [game=referential]
  referential-8: [game=referential, game.candidates=8]
  referential-32: [game=referential, game.candidates=32]
  reconstruction: [game=reconstruction]
about:
  referential: The listener picks the sender's item from among 2 candidates.
  referential-8: The listener picks the sender's item from among 8 candidates.
  referential-32: The listener picks the sender's item from among 32 candidates.
  reconstruction: The listener rebuilds the sender's item from the message alone.
train:
  epochs: 1000
  eval_every: 50
transfer:
  epochs: 500
  eval_every: 50
  games: [referential, referential-8, referential-32, reconstruction]
checkpoint:
  keep: false
