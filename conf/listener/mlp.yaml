defaults:
  - /agent@_here_: mlp
