# @package _global_
# Guo et al., ICLR 2022: does choosing among more candidates give a more expressive language?
# Distractors are drawn apart from the batch, so every condition makes the same updates. The largest
# context is the whole training split, 8,000 items. Scores are among at most the 2,000 held out.
study: complexity
question: Does choosing among more candidates give a more expressive language?
source: "[Guo et al. (2022)](https://arxiv.org/abs/2106.03982)"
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
about:
  referential: The listener picks the sender's item from among 2 candidates.
  referential-10: The listener picks the sender's item from among 10 candidates.
  referential-100: The listener picks the sender's item from among 100 candidates.
  referential-1000: The listener picks the sender's item from among 1,000 candidates.
  referential-2500: The listener picks the sender's item from among 2,500 candidates.
  referential-5000: The listener picks the sender's item from among 5,000 candidates.
  referential-7500: The listener picks the sender's item from among 7,500 candidates.
  referential-8000: The listener picks the sender's item from among 8,000 candidates.
  referential-10-fixed: An item keeps the same 10 candidates throughout training.
  referential-100-fixed: An item keeps the same 100 candidates throughout training.
  referential-1000-fixed: An item keeps the same 1,000 candidates throughout training.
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
