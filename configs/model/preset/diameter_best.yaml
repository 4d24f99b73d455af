defaults:
  - sage
  - _self_

num_layers: 8
width: 64
layout: pre_norm
norm: layer
head:
  pooling: max  # a diameter is the largest eccentricity
