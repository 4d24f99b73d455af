# @package _global_
# The settings of diameter/best; nothing is published on true eccentricity
defaults:
  - override /dataset: preset/eccentricity_batch_32
  - override /model: preset/diameter_best
  - override /encoding: preset/spectrum_and_degree
  - override /optimizer: preset/lr_0.003_decay_0.1
  - override /scheduler: preset/warmup_1

trainer:
  max_epochs: 60
  gradient_clip_val: 1.0
