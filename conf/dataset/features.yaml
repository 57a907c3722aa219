defaults:
  - override /split@_global_.split: items

_target_: gamebias.datasets.features.features
path: ???
labels: null
features: []
attributes: []
ignore: []
scale: each
distance: cosine
header: null
separator: null
encoding: utf-8
sheet: null
decimal: null  # point or comma; null decides from the file
all_rows: false  # true takes a row that looks like units or totals as an item
spellings: null  # merge or keep values that are alike, such as Box and box; null refuses them
