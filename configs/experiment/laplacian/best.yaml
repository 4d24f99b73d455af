# @package _global_
# The best published, PH-DGN's, column "SSSP": log10 MSE -4.299
defaults:
  - override /dataset: preset/laplacian_batch_64
  - override /model: preset/laplacian_best
  - override /optimizer: preset/lr_0.003

trainer:
  max_epochs: 20
