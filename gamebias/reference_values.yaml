# The frozen reference values. An id hashes what differs from these, and a stored run that lacks
# a key had the value here. So a default may change, but no line of this file ever may.
#
# A new option or key needs one new line, with the value that gives the behaviour from before it.
# A dataset's option goes under `in_content` if `Dataset.content` covers all that it does, and is then
# in no id. One under `reading` is in the id, but finds the stored condition that has the same data.
# `same_as` lists a value that only lifts a refusal, and so has the id of the reference value.

run:
  precision: fp32
  compile: false
  stack: null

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
  ranks: rows
  snapshot_every: null
  warm_start: null
  warm_players: both

transfer:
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

gamebias.games.classification.Classification:
  attributes: null
  known: 0
  layers: 3
  activation: relu

gamebias.games.concept.Concept:
  candidates: 2
  attributes: null
  score_candidates: null
  score_pool: split
  layers: 3

gamebias.games.contrastive.Contrastive:
  candidates: null
  score_candidates: null
  score_pool: split
  layers: 3

gamebias.games.dialogue.Dialogue:
  rounds: 2
  asked: 2
  memory: true
  question_vocab_size: 3
  layers: 3

gamebias.games.modular.Modular:
  weights: null
  offsets: null
  known: 0
  layers: 3
  activation: relu

gamebias.games.reconstruction.Reconstruction:
  layers: 3

gamebias.games.referential.Referential:
  candidates: 2
  score_candidates: null
  score_pool: split
  distractors: random
  redraw: true
  layers: 3
  encoder: mlp

gamebias.datasets.dsprites.dsprites:
  shape: 3
  scale: 3
  orientation: 1
  x: 5
  y: 5
  size: 32
  in_content:
    look_alikes: false

gamebias.datasets.features.features:
  labels: null
  scale: each
  distance: cosine
  in_content:
    decimal: null
    all_rows: false
    spellings: null
  reading:
    features: []
    attributes: []
    ignore: []
    header: null
    separator: null
    encoding: utf-8
    sheet: null

gamebias.datasets.images.images:
  table: null
  images: null
  encoder: null
  size: null
  scale: null
  distance: null
  in_content:
    class_level: null
    levels: null
  reading:
    attributes: []
    header: null
    separator: null
    encoding: utf-8
    sheet: null
    all_rows: false
    spellings: null

gamebias.datasets.sprites.sprites:
  shapes: 3
  sizes: 3
  positions: 4
  colours: 6
  size: 32

gamebias.datasets.symbolic.symbolic:
  attributes: 3
  values: 6

gamebias.datasets.table.table:
  images: null
  size: 32
  circular: null
  in_content:
    numeric: null
    decimal: null
    all_rows: false
    spellings: null
    levels: null
  reading:
    columns: []
    ignore: []
    header: null
    separator: null
    encoding: utf-8
    sheet: null

gamebias.datasets.splits.classes:
  test_fraction: 0.2
  validation_fraction: 0.0

gamebias.datasets.splits.combinations:
  test_fraction: 0.2
  validation_fraction: 0.0

gamebias.datasets.splits.file:
  copies: refuse

gamebias.datasets.splits.items:
  test_fraction: 0.2
  validation_fraction: 0.0

gamebias.datasets.splits.none:
  validation_fraction: 0.0

gamebias.datasets.splits.random:
  test_fraction: 0.2
  validation_fraction: 0.0

gamebias.agents.egg.EGG:
  hidden_size: 256
  embedding_size: null
  cell: lstm
  encoder: null

gamebias.agents.recurrent.GRU:
  hidden_size: 256
  embedding_size: null
  layers: 1
  encoder_layers: 3
  embedding_std: null

gamebias.agents.recurrent.LSTM:
  hidden_size: 256
  embedding_size: null
  layers: 1
  encoder_layers: 3
  embedding_std: null

gamebias.agents.mixed.Mixed:
  members: [lstm]
  hidden_size: null

gamebias.agents.mlp.MLP:
  hidden_size: 256
  layers: 1
  encoder_layers: 3

gamebias.agents.one_hot.OneHot:
  hidden_size: 128
  encoder: linear
  first_state: hidden

gamebias.agents.recurrent.RNN:
  hidden_size: 256
  embedding_size: null
  layers: 1
  encoder_layers: 3
  embedding_std: null

gamebias.agents.transformer.Transformer:
  hidden_size: 128
  layers: 1
  heads: 4
  encoder_layers: 3

gamebias.channels.gumbel.Gumbel:
  temperature: 1.0
  decay: 1.0
  anneal_epochs: 0
  min_temperature: 0.1
  length: 3
  vocab_size: 7
  eos: false
  length_cost: 0.0
  noise: 0.0
  length_cost_power: 0.0
  erasure: 0.0

gamebias.channels.reinforce.Reinforce:
  reward: loss
  baseline: item
  entropy_bonus: 0.2
  entropy_weight: null
  entropy_of: all
  length: 3
  vocab_size: 7
  eos: false
  length_cost: 0.0
  noise: 0.0
  length_cost_power: 0.0
  erasure: 0.0

gamebias.channels.straight_through.StraightThrough:
  temperature: 1.0
  decay: 1.0
  anneal_epochs: 0
  min_temperature: 0.1
  length: 3
  vocab_size: 7
  eos: false
  length_cost: 0.0
  noise: 0.0
  length_cost_power: 0.0
  erasure: 0.0

gamebias.channels.vectors.VectorChannel:
  length: 3
  width: 4
  sigma: 0.0

gamebias.channels.continuous.Continuous:
  sigma: 0.1
  length: 3
  width: 4

gamebias.channels.vq.VQ:
  codes: 7
  commitment: 0.25
  length: 3
  width: 4
  sigma: 0.0

gamebias.protocols.iterated.Iterated:
  every: 100
  replace: both
  bottleneck: 0.5
  lesson: sampled
  filter: none
  held_out: false
  noisy_lesson: false
  imitation_steps: 100
  imitation_batch_size: null
  teacher_forcing: true
  warm_up_steps: 50

gamebias.protocols.peers.Peers:
  agents: 4
  pairing: random
  pairs: null
  chance: 1.0

gamebias.protocols.population.Population:
  senders: 4
  listeners: 4
  pairing: random
  pairs: null
  sender_chance: 1.0
  listener_chance: 1.0

gamebias.protocols.resets.Resets:
  every: 100
  listeners: 1
  replace: all
  restart_sender: false

gamebias.optimisers.adam:
  beta1: 0.9
  beta2: 0.999
  eps: 1.0e-08
  weight_decay: 0.0

gamebias.optimisers.adamw:
  beta1: 0.9
  beta2: 0.999
  eps: 1.0e-08
  weight_decay: 0.01

gamebias.optimisers.rmsprop:
  alpha: 0.99
  eps: 1.0e-08
  momentum: 0.0
  weight_decay: 0.0

gamebias.optimisers.sgd:
  momentum: 0.0
  nesterov: false
  weight_decay: 0.0

gamebias.readers.fixed.file:
  message: null
  symbols: null
  encoding: utf-8
  eos: null
  empty: null
  separator: null
  sheet: null
  decimal: null
  all_rows: false
  message_spellings: null
  same_as:
    eos: false
    all_rows: true
    message_spellings: keep

gamebias.codes.optimal:
  vocab_size: 7

gamebias.codes.random_typing:
  vocab_size: 7
  length: 30

gamebias.datasets.imported.meanings:
  circular: null
  in_content:
    frequencies: null
    numeric: null
