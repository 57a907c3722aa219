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
