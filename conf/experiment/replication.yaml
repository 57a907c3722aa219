# @package _global_
# The paper's experiment, with and without the released code's temperature schedule.
study: replication
question: Does the referential game or reconstruction give the more compositional and more expressive language?
source: "[Guo et al. (2020)](https://arxiv.org/abs/2012.02875)"
conditions:
  referential: [game=referential]
  referential-annealed: [game=referential, channel.decay=0.9]
  reconstruction: [game=reconstruction]
  reconstruction-annealed: [game=reconstruction, channel.decay=0.9]
about:
  referential: The listener picks the sender's item from among candidates. The temperature is constant, as the paper says.
  referential-annealed: The referential game, with the falling temperature that the released code gives reconstruction.
  reconstruction: The listener rebuilds the sender's item from the message alone. The temperature is constant, as the paper says.
  reconstruction-annealed: Reconstruction with a falling temperature, as in the released code.
train:
  eval_every: 50
transfer:
  eval_every: 50
checkpoint:
  keep: false
