# @package _global_
# The whole pipeline in a minute or two, with ten seeds. The agents are small and their training
# is short, so the verdicts are not those of the paper's settings.
study: quick
conditions:
  referential: [game=referential]
  reconstruction: [game=reconstruction]
agent:
  hidden_size: 64
train:
  epochs: 150
transfer:
  hidden_size: 64
  epochs: 60
  lr: 0.005
