# @package _global_
# Does bf16 change the languages? Both conditions share their seeds, and so their noise.
defaults:
  - override /game: reconstruction

study: precision
conditions:
  bf16: [precision=bf16]
  fp32: [precision=fp32]
train:
  epochs: 1000
  eval_every: 50
transfer:
  epochs: 300
  eval_every: 50
checkpoint:
  keep: false
claims:
  - bf16 is equivalent to fp32 on topsim
  - bf16 is equivalent to fp32 on transfer_referential
  - bf16 is equivalent to fp32 on transfer_reconstruction
