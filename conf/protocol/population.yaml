_target_: gamebias.protocols.population.Population
senders: 4
listeners: 4
pairing: random
pairs: null
sender_chance: 1.0
listener_chance: 1.0
