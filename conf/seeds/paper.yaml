# @package _global_
# The seeds in the code released with the paper.
seed: 1234
hydra:
  sweeper:
    params:
      seed: 1234,2233,3344,12345,828,1123,1991,1992,2018,2020
