# @package _global_
# Guo et al., ICLR 2022: does choosing among more candidates give a more expressive language?
# Distractors are drawn apart from the batch, so every condition makes the same updates. The largest
# context is the whole training split, 8,000 items. Scores are among at most the 2,000 held out.
study: complexity
conditions:
  referential: [game.candidates=2]
  referential-10: [game.candidates=10]
  referential-100: [game.candidates=100]
  referential-1000: [game.candidates=1000]
  referential-2500: [game.candidates=2500]
  referential-5000: [game.candidates=5000]
  referential-7500: [game.candidates=7500]
  referential-8000: [game.candidates=8000]
  referential-10-fixed: [game.candidates=10, game.redraw=false]
  referential-100-fixed: [game.candidates=100, game.redraw=false]
  referential-1000-fixed: [game.candidates=1000, game.redraw=false]
game:
  layers: 4
  score_candidates: 2000
dataset:
  attributes: 4
  values: 10
agent:
  encoder_layers: 4
channel:
  length: 6
  vocab_size: 10
train:
  epochs: 1000
  batch_size: 1024
  lr: 0.0001
transfer:
  epochs: 1500
  batch_size: 1024
  lr: 0.0001
  games:
    - referential
    - referential-10
    - referential-100
    - referential-1000
    - referential-2500
    - referential-5000
    - referential-7500
    - referential-8000
