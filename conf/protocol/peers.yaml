_target_: gamebias.protocols.peers.Peers
agents: 4
pairing: random
pairs: null
chance: 1.0
