defaults:
  - gps
  - _self_
  - override backbone: gin

num_layers: 10
width: 64
activation: relu
embedding_init: normal
head:
  kind: halving
  num_layers: 3
  pooling: sum
