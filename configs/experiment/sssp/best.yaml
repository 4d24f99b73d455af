# @package _global_
# The best published, PH-DGN's, column "Eccentricity": log10 MSE -0.935
defaults:
  - override /dataset: preset/sssp_batch_32
  - override /model: preset/sssp_best
  - override /scheduler: preset/warmup_1

trainer:
  max_epochs: 40
  gradient_clip_val: 1.0
