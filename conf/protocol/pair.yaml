_target_: gamebias.protocols.pair.Pair
