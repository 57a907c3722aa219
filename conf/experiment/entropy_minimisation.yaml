# @package _global_
# The sender sees 8 bits, and the listener sees some of them itself. To name all 8, it needs a
# message whose entropy is at least the number of bits that it lacks.
# An epoch is 400 steps, and every run is read after the same 10,000.
defaults:
  - override /game: classification
  - override /split: none
  - override /agent: mlp

study: entropy_minimisation
question: Do messages carry only what the listener lacks?
source: "[Kharitonov et al. (2020)](https://arxiv.org/abs/1905.13687), Guess Number"
conditions:
  lacks-2-cold: [game.known=6, channel.temperature=0.5]
  lacks-3-cold: [game.known=5, channel.temperature=0.5]
  lacks-4-cold: [game.known=4, channel.temperature=0.5]
  lacks-2-warm: [game.known=6, channel.temperature=1.5]
  lacks-3-warm: [game.known=5, channel.temperature=1.5]
  lacks-4-warm: [game.known=4, channel.temperature=1.5]
  untrained:
    - game.known=6
    - channel.temperature=0.5
    - protocol=population
    - protocol.senders=1
    - protocol.listeners=1
    - protocol.sender_chance=0
about:
  lacks-2-cold: The listener lacks 2 of the 8 bits. At temperature 0.5, symbols are nearly discrete in training.
  lacks-3-cold: The listener lacks 3 bits, at temperature 0.5.
  lacks-4-cold: The listener lacks 4 bits, at temperature 0.5.
  lacks-2-warm: The listener lacks 2 bits. At temperature 1.5, symbols are soft mixtures in training.
  lacks-3-warm: The listener lacks 3 bits, at temperature 1.5.
  lacks-4-warm: The listener lacks 4 bits, at temperature 1.5.
  untrained: The sender is never updated, so its entropy is the one that every condition starts from.
dataset:
  attributes: 8
  values: 2
game:
  layers: 2
  activation: leaky_relu
agent:
  hidden_size: 32
  encoder_layers: 1
channel:
  length: 1
  vocab_size: 1024
train:
  epochs: 25
  batches: 400
  batch_size: 32
  lr: 0.003
  eval_every: 1
transfer:
  epochs: 0
hydra:
  sweeper:
    params:
      seed: range(12)
stack: 12
compile: true
measures: [exact_match]
primary: [message_entropy]
margins: {message_entropy: 0.1}
claims:
  - lacks-2-cold is lower than lacks-4-cold on message_entropy
  - lacks-2-warm is lower than lacks-4-warm on message_entropy
  - lacks-2-cold is lower than untrained on message_entropy
  - lacks-2-warm is lower than untrained on message_entropy
  - lacks-2-cold is lower than lacks-2-warm on message_entropy
  - lacks-3-cold is lower than lacks-3-warm on message_entropy
  - lacks-4-cold is lower than lacks-4-warm on message_entropy
