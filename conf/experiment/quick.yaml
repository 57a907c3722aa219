# @package _global_
# The whole pipeline in a minute or two, with ten seeds. The agents are small and their training
# is short, so the verdicts are not those of the paper's settings.
study: quick
question: Does the game shape the language of small agents after a short training?
source: "A small version of [Guo et al. (2020)](https://arxiv.org/abs/2012.02875)"
conditions:
  referential: [game=referential]
  reconstruction: [game=reconstruction]
about:
  referential: The listener picks the sender's item from among candidates.
  reconstruction: The listener rebuilds the sender's item from the message alone.
agent:
  hidden_size: 64
train:
  epochs: 150
transfer:
  hidden_size: 64
  epochs: 60
  lr: 0.005
