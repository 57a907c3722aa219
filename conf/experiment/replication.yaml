# @package _global_
# The paper's experiment, with and without the released code's temperature schedule.
study: replication
conditions:
  referential: [game=referential]
  referential-annealed: [game=referential, channel.decay=0.9]
  reconstruction: [game=reconstruction]
  reconstruction-annealed: [game=reconstruction, channel.decay=0.9]
train:
  eval_every: 50
transfer:
  eval_every: 50
checkpoint:
  keep: false
