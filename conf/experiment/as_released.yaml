# @package _global_
# The released code's temperature schedule, headline measure and seeds.
# Its two conditions differ in both game and temperature.
defaults:
  - override /seeds: paper

study: as_released
headline: topsim_spearman
conditions:
  referential: [game=referential]
  reconstruction: [game=reconstruction, channel.decay=0.9]
