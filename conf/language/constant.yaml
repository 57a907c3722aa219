_target_: gamebias.references.constant
