# @package _global_
# The whole pipeline in a minute or two. Too short to settle anything.
defaults:
  - override /seeds: four

study: quick
conditions:
  referential: [game=referential]
  reconstruction: [game=reconstruction]
train:
  epochs: 150
transfer:
  epochs: 100
