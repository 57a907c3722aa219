# @package _global_
# The experiment as the paper describes it.
study: paper
question: Does the game shape how compositional and how expressive a language is?
source: "[Guo et al. (2020)](https://arxiv.org/abs/2012.02875)"
conditions:
  referential: [game=referential]
  reconstruction: [game=reconstruction]
about:
  referential: The listener picks the sender's item from among candidates.
  reconstruction: The listener rebuilds the sender's item from the message alone.
