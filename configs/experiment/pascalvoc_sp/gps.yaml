# @package _global_
# Tuned LRGB (Tönshoff et al. 2023), superpixel table
defaults:
  - override /dataset: pascalvoc_sp
  - override /model: preset/pascalvoc_sp_gps
  - override /encoding: lappe
  - override /scheduler: preset/warmup_10

trainer:
  max_epochs: 200
