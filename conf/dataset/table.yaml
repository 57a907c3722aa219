_target_: gamebias.datasets.table.table
path: ???
columns: []  # the attributes, by name or by position from 1; all of them if empty
ignore: []
header: null  # true or false; null decides from the values
images: null  # a column of image paths, relative to the table
size: 32  # the side that images are resized to
separator: null  # comma, semicolon, tab, pipe or space; null decides from the file
encoding: utf-8
sheet: null
numeric: null
circular: null
decimal: null  # point or comma; null decides from the file
all_rows: false  # true takes a row that looks like units or totals as an item
spellings: null  # merge or keep values that are alike, such as Box and box; null refuses them
levels: null  # the values of black and white in 16-bit and float images
