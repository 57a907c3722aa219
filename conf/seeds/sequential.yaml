# @package _global_
# Adds seeds in rounds, until every primary verdict is decided or there are `max` of them.
seed: 0
sequential:
  first: 10
  step: 5
  max: 30
hydra:
  sweeper:
    params:
      seed: range(${sequential.max})
