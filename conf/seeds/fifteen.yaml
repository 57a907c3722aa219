# @package _global_
seed: 0
hydra:
  sweeper:
    params:
      seed: range(15)
