# @package _global_
# Chaabouni et al. 2019, and Rita et al. 2020: a lazy speaker crossed with an impatient listener.
# No run is dropped for a low accuracy. Each condition's accuracy is reported beside its lengths.
defaults:
  - override /game: classification
  - override /split: none
  - override /channel: reinforce

study: abbreviation
question: Why are frequent items given long messages, and what mends it?
source: "[Chaabouni et al. (2019)](https://arxiv.org/abs/1905.12561) and [Rita et al. (2020)](https://arxiv.org/abs/2010.01878)"
conditions:
  standard: []
  lazy: [channel.length_cost=0.1, channel.length_cost_power=45]
  impatient: [train.listener_guesses=every_symbol]
  lazy-impatient: [channel.length_cost=0.1, channel.length_cost_power=45, train.listener_guesses=every_symbol]
about:
  standard: Length is free, and the listener guesses once, at the end of the message.
  lazy: The sender pays for each symbol once the pair is accurate, and the listener guesses once.
  impatient: Length is free, and the listener guesses after every symbol.
  lazy-impatient: The sender pays for each symbol once the pair is accurate, and the listener guesses after every symbol.
references: [optimal, random_typing]
dataset:
  attributes: 1
  values: 20
game:
  layers: 1
agent:
  hidden_size: 32
  encoder_layers: 1
  embedding_std: 1.0
channel:
  length: 6
  vocab_size: 10
  eos: true
  entropy_weight: 0.7
  entropy_of: mean
train:
  frequencies: zipf
  epochs: 20
  batches: 800
  batch_size: 64
  lr: 0.002
  listener_lr: 0.004
  eval_every: 1
transfer:
  games: []
stack: 12
compile: true
measures: [abbreviation]
primary: [weighted_length]
margins: {weighted_length: 0.5}
claims:
  - lazy-impatient is lower than standard on weighted_length
  - lazy-impatient is lower than lazy on weighted_length
  - lazy-impatient is lower than impatient on weighted_length
  - standard is higher than random_typing on weighted_length
  - lazy is equivalent to standard on weighted_length
  - impatient is equivalent to standard on weighted_length
  - lazy-impatient is equivalent to optimal on weighted_length
hydra:
  sweeper:
    params:
      seed: range(12)
