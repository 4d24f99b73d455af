# @package _global_
# Tuned LRGB (Tönshoff et al. 2023), Peptides table: AP 0.6534
defaults:
  - override /dataset: peptides_func
  - override /model: preset/peptides_func_gps
  - override /encoding: lappe

trainer:
  max_epochs: 250
  gradient_clip_val: 1.0
