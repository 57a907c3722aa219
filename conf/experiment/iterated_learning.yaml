# @package _global_
# Ren et al. 2020: does topsim rise over generations, and is generalisation helped by a leak?
# An epoch is one step, on all 56 training items.
defaults:
  - override /agent: one_hot
  - override /channel: reinforce
  - override /protocol: iterated

study: iterated_learning
question: Does iterated learning make a language compositional, even if no held-out item leaks into the lessons?
source: "[Ren et al. (2020)](https://arxiv.org/abs/2002.01365)"
conditions:
  no-resets: [protocol.replace=neither]
  as-released: [protocol.held_out=true]
  no-leak: []
about:
  no-resets: One pair plays throughout, with no generations and no lessons.
  as-released: Each generation's sender learns from its elder's messages for any items, held-out ones too, as in the authors' code.
  no-leak: Each generation's sender learns from its elder's messages for training items only.
dataset:
  attributes: 2
  values: 8
split:
  test_fraction: 0.125
game:
  candidates: 15
  score_pool: all
  encoder: relu
agent:
  encoder: relu
  first_state: both
channel:
  length: 2
  vocab_size: 8
  reward: success
  baseline: none
  entropy_weight: 0.1
  entropy_of: last
protocol:
  every: 2800
  bottleneck: 1.786  # 100 pairs
  filter: randomise
  imitation_steps: 1200
  imitation_batch_size: 1
  teacher_forcing: false
  warm_up_steps: 200
train:
  epochs: 112000  # 40 generations. The paper has 80, which is 224000.
  eval_every: 700
  clip: 50.0
  listener_loss: batch_reward
  listener_choice: argmax
  listener_entropy: 0.05
transfer:  # is the last language more expressive, by Definition 4.1?
  games: [{game: referential, candidates: 15, score_pool: all}, reconstruction]
  epochs: 1000
  hidden_size: 128
  eval_every: 50
measures: [topsim_self_pairs]
primary: [topsim, test_score, transfer_referential-15-all, transfer_reconstruction]
claims:
  - as-released is higher than no-resets on topsim
  - as-released is higher than no-resets on test_score
  - no-leak is higher than no-resets on topsim
  - no-leak is higher than no-resets on test_score
  - as-released is higher than no-leak on test_score
