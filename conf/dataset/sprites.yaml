_target_: gamebias.datasets.sprites.sprites
shapes: 3  # up to 6
sizes: 3  # up to 8
positions: 4  # up to 9
colours: 6  # up to 8
size: 32  # the side of an image: 16, 32, 64 or 128
