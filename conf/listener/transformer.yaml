defaults:
  - /agent@_here_: transformer
