defaults:
  - /agent@_here_: rnn
