_target_: gamebias.references.rotated
