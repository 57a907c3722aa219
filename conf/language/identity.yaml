_target_: gamebias.references.identity
