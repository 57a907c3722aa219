# @package _global_
# Does a population share one language? Small agents, one pair drawn for each step.
defaults:
  - override /protocol: population
  - override /seeds: four

study: population
question: Does a population come to share one language?
conditions:
  one-pair: [protocol.senders=1, protocol.listeners=1]
  four-pairs: []
  four-in-a-ring: [protocol.pairing=ring, protocol.pairs=1]
about:
  one-pair: One sender plays with one listener.
  four-pairs: Four senders play with four listeners, paired at random.
  four-in-a-ring: Four senders and four listeners stand in a ring, and only neighbours play.
game:
  candidates: 8
agent:
  hidden_size: 64
train:
  epochs: 1500
  eval_every: 50
transfer:
  games: [referential-8]
  epochs: 100
  hidden_size: 64
