# The target is Σ (x_v − x_u) over the neighbours u, which one linear layer of PNA can be exactly.
defaults:
  - pna
  - _self_

num_layers: 1
width: 16
norm: none
activation: none
backbone:
  aggregators: [sum]
  scalers: [identity]
head:
  num_layers: 1
