defaults:
  - /agent@_here_: gru
