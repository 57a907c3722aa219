_target_: gamebias.references.compositional
