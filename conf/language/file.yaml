_target_: gamebias.readers.fixed.file
path: ???
message: null
symbols: null
encoding: utf-8
eos: null  # the symbol that ends a message, or false
empty: null
separator: null
sheet: null
decimal: null
all_rows: false
message_spellings: null
