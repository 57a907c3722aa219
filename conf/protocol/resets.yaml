_target_: gamebias.protocols.resets.Resets
every: 100
listeners: 1
replace: all
restart_sender: false
