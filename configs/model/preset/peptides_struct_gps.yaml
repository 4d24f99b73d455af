defaults:
  - gps
  - _self_

num_layers: 8
width: 64
dropout: 0.1
