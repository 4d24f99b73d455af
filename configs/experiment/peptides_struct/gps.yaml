# @package _global_
# Tuned LRGB (Tönshoff et al. 2023), Peptides table: MAE 0.2509
defaults:
  - override /dataset: peptides_struct
  - override /model: preset/peptides_struct_gps
  - override /encoding: lappe

trainer:
  max_epochs: 250
  gradient_clip_val: 1.0
