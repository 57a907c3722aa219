# @package _global_
# The experiment as the paper describes it.
study: paper
conditions:
  referential: [game=referential]
  reconstruction: [game=reconstruction]
