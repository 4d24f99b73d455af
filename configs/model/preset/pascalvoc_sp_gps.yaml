defaults:
  - gps
  - _self_

num_layers: 8
width: 68
dropout: 0.1
