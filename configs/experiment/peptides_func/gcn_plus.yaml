# @package _global_
# GNN+ (Luo et al. 2025), LRGB table: AP 0.7261
defaults:
  - override /dataset: preset/peptides_func_batch_16
  - override /model: preset/peptides_func_gcn_plus
  - override /encoding: preset/rwse_32

trainer:
  max_epochs: 300
  gradient_clip_val: 1.0
