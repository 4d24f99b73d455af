# One step of a breadth-first search, repeated. What it learns at short distances holds at long ones.
defaults:
  - pna
  - _self_

num_layers: 44  # well past the longest path, so that "far" and "never reached" stay apart
width: 32
share_weights: true
norm: none
activation: tanh
backbone:
  aggregators: [max, min]
  scalers: [identity]
head:
  num_layers: 3
  norm: layer
  activation: gelu
