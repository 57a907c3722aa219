_target_: gamebias.codes.random_typing
vocab_size: 7  # with the end symbol
length: 30  # the most symbols before it
