defaults:
  - /agent@_here_: one_hot
