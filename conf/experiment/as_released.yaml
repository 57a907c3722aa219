# @package _global_
# The released code's temperature schedule, headline measure and seeds.
# Its two conditions differ in both game and temperature.
defaults:
  - override /seeds: paper

study: as_released
question: Do the two games give different languages when each has the released code's temperature?
source: "[Guo et al. (2020)](https://arxiv.org/abs/2012.02875), as its code was released"
headline: topsim_spearman
conditions:
  referential: [game=referential]
  reconstruction: [game=reconstruction, channel.decay=0.9]
about:
  referential: The listener picks the sender's item from among candidates. The temperature is constant.
  reconstruction: The listener rebuilds the sender's item from the message alone. The temperature falls.
