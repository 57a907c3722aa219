_target_: gamebias.datasets.dsprites.dsprites
path: ???
# For each factor: how many values to take, or a list of them, numbered from 0.
shape: 3  # of 3
scale: 3  # of 6
orientation: 1  # of 40
x: 5  # of 32
y: 5  # of 32
size: 32  # the side of an image: 8, 16, 32 or 64
look_alikes: false  # whether to allow orientations at which a shape looks the same
