# @package _global_
# Kottur et al. 2017. Their three settings are remembers-64, remembers-12 and forgets-4, and the last
# changes the vocabulary and the memory together. Here the two are crossed.
# In pilots, no pair with 4 replies learned its training items. They stay in, so that the report shows it.
defaults:
  - override /game: dialogue
  - override /agent: mlp
  - override /channel: reinforce

study: task_and_talk
question: Which limits make a dialogue compositional?
source: "[Kottur et al. (2017)](https://arxiv.org/abs/1706.08502)"
conditions:
  remembers-64: [channel.vocab_size=64, game.question_vocab_size=64]
  remembers-12: [channel.vocab_size=12]
  remembers-4: [channel.vocab_size=4]
  forgets-64: [channel.vocab_size=64, game.question_vocab_size=64, game.memory=false]
  forgets-12: [channel.vocab_size=12, game.memory=false]
  forgets-4: [channel.vocab_size=4, game.memory=false]
about:
  remembers-64: The answerer remembers the first round. There are 64 questions and 64 replies, enough to name any item.
  remembers-12: The answerer remembers. There are 3 questions and 12 replies, one for each value of each attribute.
  remembers-4: The answerer remembers. There are 3 questions and 4 replies, the fewest that can win.
  forgets-64: The answerer forgets the first round. There are 64 questions and 64 replies.
  forgets-12: The answerer forgets. There are 3 questions and 12 replies.
  forgets-4: The answerer forgets. There are 3 questions and 4 replies. The paper finds only this one compositional.
dataset:
  attributes: 3
  values: 4
game:
  layers: 1
agent:
  hidden_size: 64
  encoder_layers: 1
channel:
  length: 1
  baseline: batch
  entropy_weight: 0.03
train:
  epochs: 10
  batches: 400
  batch_size: 128
  eval_every: 1
transfer:
  games: []
stack: 16
compile: true
primary: [test_score]
margins: {test_score: 0.05, train_score: 0.05}
claims:
  - forgets-12 is higher than remembers-12 on test_score
  - forgets-64 is higher than remembers-64 on test_score
  - remembers-12 is higher than remembers-64 on test_score
  - forgets-4 is higher than remembers-12 on test_score
  - forgets-4 is equivalent to remembers-64 on train_score
  - forgets-12 is higher than remembers-12 on topsim
hydra:
  sweeper:
    params:
      seed: range(16)
