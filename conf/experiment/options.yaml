# @package _global_
# Does every option learn? Each differs from the defaults in one way, on both of the paper's games.
study: options
question: Does every built-in option learn, on both of the paper's games?
conditions:
  referential: [game=referential]
  referential-gru: [game=referential, agent=gru]
  referential-rnn: [game=referential, agent=rnn]
  referential-transformer: [game=referential, agent=transformer]
  referential-straight_through: [game=referential, channel=straight_through]
  referential-reinforce: [game=referential, channel=reinforce]
  referential-eos: [game=referential, channel.eos=true]
  referential-noise: [game=referential, channel.noise=0.1]
  referential-combinations: [game=referential, split=combinations]
  reconstruction: [game=reconstruction]
  reconstruction-gru: [game=reconstruction, agent=gru]
  reconstruction-rnn: [game=reconstruction, agent=rnn]
  reconstruction-transformer: [game=reconstruction, agent=transformer]
  reconstruction-straight_through: [game=reconstruction, channel=straight_through]
  reconstruction-reinforce: [game=reconstruction, channel=reinforce]
  reconstruction-eos: [game=reconstruction, channel.eos=true]
  reconstruction-noise: [game=reconstruction, channel.noise=0.1]
  reconstruction-combinations: [game=reconstruction, split=combinations]
  referential-hard: [game.distractors=hard]
  referential-fixed: [game.redraw=false]
  contrastive: [game=contrastive, game.score_candidates=2]
  classification: [game=classification]
train:
  epochs: 400
transfer:
  epochs: 0
