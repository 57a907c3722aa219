_target_: gamebias.readers.fixed.file
path: ???
message: null
symbols: null
encoding: utf-8
