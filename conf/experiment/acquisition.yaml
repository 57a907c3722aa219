# @package _global_
# Kharitonov and Baroni 2020, experiment 1: is a compositional language learned faster?
# The sender is a fixed rule, and a listener trains until it has every training item right.
defaults:
  - override /game: modular
  - override /seeds: fifteen  # its 24 primary tests need at least ten

study: acquisition
question: Is a compositional language learned faster, and does it generalise better?
source: "[Kharitonov and Baroni (2020)](https://arxiv.org/abs/2004.03420), experiment 1"
conditions:
  identity-autoenc-lstm: [language=identity, agent=lstm]
  rotated-autoenc-lstm: [language=rotated, agent=lstm]
  identity-mixed-lstm: [language=identity, agent=lstm, "game.weights=[[1,1],[1,-1]]"]
  rotated-mixed-lstm: [language=rotated, agent=lstm, "game.weights=[[1,1],[1,-1]]"]
  identity-linear-lstm: [language=identity, agent=lstm, "game.weights=[[3,5],[11,13]]", "game.offsets=[7,17]"]
  rotated-linear-lstm: [language=rotated, agent=lstm, "game.weights=[[3,5],[11,13]]", "game.offsets=[7,17]"]
  identity-autoenc-gru: [language=identity, agent=gru]
  rotated-autoenc-gru: [language=rotated, agent=gru]
  identity-mixed-gru: [language=identity, agent=gru, "game.weights=[[1,1],[1,-1]]"]
  rotated-mixed-gru: [language=rotated, agent=gru, "game.weights=[[1,1],[1,-1]]"]
  identity-linear-gru: [language=identity, agent=gru, "game.weights=[[3,5],[11,13]]", "game.offsets=[7,17]"]
  rotated-linear-gru: [language=rotated, agent=gru, "game.weights=[[3,5],[11,13]]", "game.offsets=[7,17]"]
about:
  identity-autoenc-lstm: The message (a, b) is compositional. An LSTM names a and b.
  rotated-autoenc-lstm: The message (a + b, a − b) is not compositional. An LSTM names a and b.
  identity-mixed-lstm: The message (a, b) is compositional. An LSTM names a + b and a − b.
  rotated-mixed-lstm: The message (a + b, a − b) is not compositional. An LSTM names a + b and a − b.
  identity-linear-lstm: The message (a, b) is compositional. An LSTM names 3a + 5b + 7 and 11a + 13b + 17.
  rotated-linear-lstm: The message (a + b, a − b) is not compositional. An LSTM names 3a + 5b + 7 and 11a + 13b + 17.
  identity-autoenc-gru: The message (a, b) is compositional. A GRU names a and b.
  rotated-autoenc-gru: The message (a + b, a − b) is not compositional. A GRU names a and b.
  identity-mixed-gru: The message (a, b) is compositional. A GRU names a + b and a − b.
  rotated-mixed-gru: The message (a + b, a − b) is not compositional. A GRU names a + b and a − b.
  identity-linear-gru: The message (a, b) is compositional. A GRU names 3a + 5b + 7 and 11a + 13b + 17.
  rotated-linear-gru: The message (a + b, a − b) is not compositional. A GRU names 3a + 5b + 7 and 11a + 13b + 17.
dataset:
  attributes: 2
  values: 31
game:
  layers: 2
  activation: leaky_relu
agent:
  hidden_size: 100
  embedding_size: 50
  embedding_std: 1.0
train:
  epochs: 500
  batch_size: 32
  lr: 0.01
  clip: 1.0
  eval_every: 1
  stop_at: 1.0
transfer:
  epochs: 0
measures: [acquisition_speed, exact_match]
primary: [acquisition_speed, test_exact_match]
claims:
  - identity-autoenc-lstm is lower than rotated-autoenc-lstm on acquisition_speed
  - identity-mixed-lstm is higher than rotated-mixed-lstm on acquisition_speed
  - identity-autoenc-lstm is higher than rotated-autoenc-lstm on test_exact_match
  - identity-mixed-lstm is lower than rotated-mixed-lstm on test_exact_match
  - identity-linear-lstm is equivalent to rotated-linear-lstm on test_exact_match
