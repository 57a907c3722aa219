# The claims of Guo et al. (2020). A report checks them on every pair of a referential and a
# reconstruction condition that has these settings.
claims:
  - text: Referential languages have higher topsim.
    a: referential
    b: reconstruction
    measure: topsim
    verdict: higher
  - text: Both languages generalise equally on the referential game.
    a: referential
    b: reconstruction
    measure: transfer_referential
    verdict: equivalent
  - text: Reconstruction languages generalise better on reconstruction.
    a: referential
    b: reconstruction
    measure: transfer_reconstruction
    verdict: lower
settings:
  dataset: symbolic
  split: random
  agent: lstm
  channel: gumbel
  protocol: pair
  optimiser: adam
  listener: as the agent
  precision: fp32
# All other keys must be at their defaults, but for these.
length: [train.epochs, train.eval_every, train.snapshot_every]
schedule: [channel.decay, channel.anneal_epochs, channel.min_temperature]
