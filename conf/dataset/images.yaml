defaults:
  - override /split@_global_.split: items

_target_: gamebias.datasets.images.images
path: ???
table: null
images: null
attributes: []
encoder: null
size: null
scale: null
distance: null
header: null
separator: null
encoding: utf-8
sheet: null
class_level: null
levels: null
all_rows: false
spellings: null
