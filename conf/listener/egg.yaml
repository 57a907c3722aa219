defaults:
  - /agent@_here_: egg
