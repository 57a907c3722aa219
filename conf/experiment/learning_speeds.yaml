# @package _global_
# Rita et al. 2022. A player's speed is its chance of an update when it plays. In a fixed number of
# steps a slow sender is also a less trained one, so the control gives it as many updates.
# The direction of the claims is our own prediction.
defaults:
  - override /game: classification
  - override /channel: reinforce
  - override /protocol: population

study: learning_speeds
question: Does the sender's speed, relative to the listener's, shape the language?
source: "[Rita et al. (2022)](https://arxiv.org/abs/2204.12982)"
conditions:
  slow-listener: [protocol.listener_chance=0.25]
  equal: []
  slow-sender: [protocol.sender_chance=0.25]
  slow-sender-longer: [protocol.sender_chance=0.25, train.batches=1200]
about:
  slow-listener: In 3,000 steps, the sender always learns, and the listener with a chance of a quarter.
  equal: Both learn in each of 3,000 steps.
  slow-sender: In 3,000 steps, the listener always learns, and the sender with a chance of a quarter.
  slow-sender-longer: The control. The slow sender gets 12,000 steps, and so as many updates as a fast one.
dataset:
  attributes: 4
  values: 4
game:
  layers: 1
agent:
  hidden_size: 64
  encoder_layers: 1
  embedding_std: 1.0
channel:
  length: 5
  vocab_size: 10
  baseline: batch
  entropy_weight: 0.025  # their 0.1, on a loss that is summed over four attributes
  entropy_of: mean
protocol:
  senders: 1
  listeners: 1
train:
  epochs: 10
  batches: 300
  batch_size: 128
  lr: 0.002
  eval_every: 1
transfer:
  games: []
compile: true
primary: [topsim]
margins: {topsim: 0.03, test_exact_match: 0.05}
claims:
  - slow-listener is higher than equal on topsim
  - equal is higher than slow-sender on topsim
  - equal is higher than slow-sender-longer on topsim
  - slow-listener is higher than slow-sender-longer on topsim
  - slow-listener is higher than slow-sender-longer on test_exact_match
hydra:
  sweeper:
    params:
      seed: range(16)
