defaults:
  - /agent@_here_: lstm
