defaults:
  - gps
  - _self_

num_layers: 6
width: 76
dropout: 0.1
