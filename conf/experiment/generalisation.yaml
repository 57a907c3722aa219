# @package _global_
# Chaabouni et al. 2020. Their epoch is a fixed number of passes, so a larger world gets more updates.
#
# The claims below answer the first half of the question. The second half is read from
# correlations.csv: Pearson's r of test_exact_match with topsim and with posdis, over the seeds of each
# of small, medium and large. A correlation counts as shown if its interval at 1 - 5% / 6 excludes
# zero. One that is not shown counts as weak only if that interval lies within ±0.5, and otherwise
# stays open. The same is done with both measures taken on the training items alone, as a check.
defaults:
  - override /game: classification
  - override /agent: gru
  - override /channel: reinforce

study: generalisation
question: Does generalisation come from the size of the world, or from compositionality?
source: "[Chaabouni et al. (2020)](https://arxiv.org/abs/2004.09124)"
conditions:
  small: [dataset.values=5]
  medium: [dataset.values=10]
  large: [dataset.values=25]
  small-brief: [dataset.values=5, train.batches=12]
  medium-brief: [dataset.values=10, train.batches=48]
about:
  small: A world of 5 × 5 items, trained for 3,000 updates.
  medium: A world of 10 × 10 items, trained for 3,000 updates.
  large: A world of 25 × 25 items, trained for 3,000 updates.
  small-brief: The small world with 120 updates, so that an item is seen as often as in the large one, as in the authors' code.
  medium-brief: The medium world with 480 updates, by the same rule.
dataset:
  attributes: 2
game:
  layers: 1
agent:
  hidden_size: 64
  encoder_layers: 1
  embedding_std: 1.0
channel:
  length: 3
  vocab_size: 25
  entropy_weight: 0.125  # their 0.5, on a mean over three symbols and an end symbol
train:
  epochs: 10
  batches: 300
  batch_size: 128
  lr: 0.005
  eval_every: 1
transfer:
  games: []
stack: 12
compile: true
primary: [test_exact_match]
margins: {test_exact_match: 0.05}
claims:
  - large is higher than small on test_exact_match
  - large is higher than medium on test_exact_match
  - medium is higher than small on test_exact_match
  - large is higher than small-brief on test_exact_match
  - small is higher than small-brief on test_exact_match
  - medium is higher than medium-brief on test_exact_match
hydra:
  sweeper:
    params:
      seed: range(24)
