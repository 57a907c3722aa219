_target_: gamebias.references.permuted
