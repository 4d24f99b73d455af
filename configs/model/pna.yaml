# Principal neighbourhood aggregation (Corso et al. 2020)
defaults:
  - plain
  - _self_
  - override backbone: pna

name: pna
