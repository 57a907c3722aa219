# @package _global_
# Does bf16 change the languages? Both conditions share their seeds, and so their noise.
defaults:
  - override /game: reconstruction

study: precision
question: Does training in bf16 change the languages?
conditions:
  bf16: [precision=bf16]
  fp32: [precision=fp32]
about:
  bf16: The agents train in mixed precision, with bfloat16.
  fp32: The agents train in 32-bit floating point.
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
