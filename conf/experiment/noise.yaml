# @package _global_
# Kuciński et al. 2021. Their argument needs a loss that is a sum over attributes, since a wrong
# symbol then costs a compositional language only one attribute. The control takes that away.
# The control's reward is on a smaller scale, so its entropy weight is smaller too.
defaults:
  - override /game: classification
  - override /split: none
  - override /agent: mlp
  - override /channel: reinforce

study: noise
question: Does some noise make a language compositional?
source: "[Kuciński et al. (2021)](https://arxiv.org/abs/2111.06464)"
conditions:
  per-attribute-0: [channel.noise=0.0]
  per-attribute-0.1: [channel.noise=0.1]
  per-attribute-0.2: [channel.noise=0.2]
  per-attribute-0.4: [channel.noise=0.4]
  all-or-nothing-0:
    [channel.noise=0.0, channel.reward=success, channel.entropy_weight=0.075,
     train.listener_loss=reward, train.listener_baseline=true, train.listener_entropy=0.05]
  all-or-nothing-0.1:
    [channel.noise=0.1, channel.reward=success, channel.entropy_weight=0.075,
     train.listener_loss=reward, train.listener_baseline=true, train.listener_entropy=0.05]
  all-or-nothing-0.2:
    [channel.noise=0.2, channel.reward=success, channel.entropy_weight=0.075,
     train.listener_loss=reward, train.listener_baseline=true, train.listener_entropy=0.05]
  all-or-nothing-0.4:
    [channel.noise=0.4, channel.reward=success, channel.entropy_weight=0.075,
     train.listener_loss=reward, train.listener_baseline=true, train.listener_entropy=0.05]
about:
  per-attribute-0: Each attribute has its own loss, and there is no noise.
  per-attribute-0.1: Each attribute has its own loss, and a symbol is redrawn with a chance of 0.1.
  per-attribute-0.2: The same, with a chance of 0.2.
  per-attribute-0.4: The same, with a chance of 0.4.
  all-or-nothing-0: The control. Both players are rewarded only if both attributes are right. There is no noise.
  all-or-nothing-0.1: The control, in which a symbol is redrawn with a chance of 0.1.
  all-or-nothing-0.2: The control, with a chance of 0.2.
  all-or-nothing-0.4: The control, with a chance of 0.4.
dataset:
  attributes: 2
  values: 4
game:
  layers: 1
agent:
  hidden_size: 64
  encoder_layers: 1
channel:
  length: 2
  vocab_size: 5
  baseline: batch
  entropy_weight: 0.15
train:
  epochs: 6
  batches: 500
  batch_size: 64
  lr: 0.003
  eval_every: 1
transfer:
  games: []
stack: 20
compile: true
measures: [conflict_count, context_independence]
primary: [topsim]
margins: {topsim: 0.1}
claims:
  - per-attribute-0.1 is higher than per-attribute-0 on topsim
  - per-attribute-0.2 is higher than per-attribute-0 on topsim
  - per-attribute-0.4 is lower than per-attribute-0.1 on topsim
  - per-attribute-0.1 is lower than per-attribute-0 on conflict_count
  - per-attribute-0.1 is higher than per-attribute-0 on context_independence
  - all-or-nothing-0.1 is equivalent to all-or-nothing-0 on topsim
  - all-or-nothing-0.2 is equivalent to all-or-nothing-0 on topsim
hydra:
  sweeper:
    params:
      seed: range(40)
