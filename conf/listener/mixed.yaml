defaults:
  - /agent@_here_: mixed
