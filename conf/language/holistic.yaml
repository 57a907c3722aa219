_target_: gamebias.references.holistic
