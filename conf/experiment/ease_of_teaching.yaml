# @package _global_
# Li and Bowling 2019: do new listeners make a language easier to teach, or a restarted optimiser?
# An epoch is one step of 100 rounds. Their resets restart the sender's optimiser too.
defaults:
  - override /split: none
  - override /agent: one_hot
  - override /channel: reinforce
  - override /protocol: resets
  - override /seeds: sequential

study: ease_of_teaching
question: Does replacing the listener now and then make a language easier to teach?
source: "[Li and Bowling (2019)](https://arxiv.org/abs/1906.02403)"
conditions:
  no-resets: [protocol.replace=none]
  resets: [protocol.restart_sender=true]
  optimiser-only: [protocol.replace=none, protocol.restart_sender=true]
about:
  no-resets: One sender and one listener play throughout.
  resets: The listener is replaced at intervals, and the sender's optimiser restarts, as in the authors' code.
  optimiser-only: The sender's optimiser restarts at the same intervals, but the listener stays.
dataset:
  values: [8, 4]
game:
  candidates: 5
  encoder: linear
agent:
  hidden_size: 100
channel:
  length: 2
  vocab_size: 8
  reward: success
  baseline: none
  entropy_weight: 0.1
protocol:
  every: 6000
train:
  epochs: 150000  # 25 listeners in turn. The paper has 50, which is 300000.
  batches: 1
  batch_size: 100
  eval_every: 3000
  listener_loss: reward
  listener_entropy: 0.05
transfer:
  games: [{game: referential, candidates: 5, encoder: linear}]
  listener: one_hot
  listeners: 30
  epochs: 1000
  batches: 1
  batch_size: 100
  hidden_size: 100
  listener_loss: reward
  listener_choice: argmax
  listener_entropy: 0.1
measures: [ease_of_teaching, topsim_self_pairs]
primary: [ease_of_teaching_transfer_referential-5-linear, topsim]
claims:
  - resets is higher than no-resets on ease_of_teaching_transfer_referential-5-linear
  - resets is higher than no-resets on topsim
  - resets is higher than optimiser-only on ease_of_teaching_transfer_referential-5-linear
sequential:
  first: 10
  step: 4
  max: 26
