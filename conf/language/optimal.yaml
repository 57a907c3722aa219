_target_: gamebias.codes.optimal
vocab_size: 7  # with the end symbol
