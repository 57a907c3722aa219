# The defaults are the paper's settings. docs/configuration.md explains every key.
defaults:
  - hydra/gamebias
  - _self_
  - game: referential
  - dataset: symbolic
  - split: random
  - agent: lstm
  - channel: gumbel
  - seeds: ten
  - experiment: null

study: default
output_dir: outputs
device: auto
threads: 1
headline: topsim
references: []
conditions: {}
condition: null

train:
  epochs: 10000
  batch_size: 64
  lr: 0.001
  eval_every: 10

transfer:
  games: [referential, reconstruction]
  epochs: 5000
  batch_size: 64
  lr: 0.001
  eval_every: 10
  hidden_size: 256

checkpoint:
  seconds: 30.0
  keep: true
