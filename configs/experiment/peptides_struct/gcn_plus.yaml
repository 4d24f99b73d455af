# @package _global_
# GNN+ (Luo et al. 2025), LRGB table: MAE 0.2421
defaults:
  - override /dataset: preset/peptides_struct_batch_32
  - override /model: preset/peptides_struct_gcn_plus
  - override /encoding: preset/rwse_32

trainer:
  max_epochs: 300
  gradient_clip_val: 1.0
