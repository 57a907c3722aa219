# The defaults are the paper's settings. docs/reference/configuration.md explains every key.
defaults:
  - hydra/gamebias
  - _self_
  - game: referential
  - split: random  # before dataset, so that a dataset can choose another default
  - dataset: symbolic
  - agent: lstm
  - channel: gumbel
  - protocol: pair
  - optimiser: adam
  - listener: null
  - language: null
  - logger: null
  - seeds: ten
  - experiment: null

study: default
output_dir: outputs
device: auto
threads: 1
compile: auto
stack: null
precision: fp32
headline: topsim
measures: []
question: null
source: null
about: {}
primary: []
claims: []
margins: {}
sequential: null
references: []
conditions: {}
condition: null

train:
  epochs: 10000
  batch_size: 64
  lr: 0.001
  eval_every: 10
  batches: null
  clip: null
  stop_at: null
  stop_on: train_score
  listener_loss: game
  listener_choice: sample
  listener_baseline: false
  listener_entropy: 0.0
  listener_guesses: end
  listener_lr: null
  schedule: constant
  schedule_epochs: null
  schedule_floor: 0.01
  patience: null
  frequencies: uniform
  ranks: seed
  snapshot_every: null
  warm_start: null
  warm_players: both

transfer:
  games: [referential, reconstruction]
  epochs: 5000
  batch_size: 64
  lr: 0.001
  eval_every: 10
  batches: null
  clip: null
  stop_at: null
  stop_on: train_score
  listener_loss: game
  listener_choice: sample
  listener_baseline: false
  listener_entropy: 0.0
  listener_guesses: end
  hidden_size: 256
  listener: lstm
  embedding_size: null
  listeners: 1
  at: []
  noise: 0.0
  erasure: 0.0
  sigma: 0.0

checkpoint:
  seconds: 30.0
  keep: true
