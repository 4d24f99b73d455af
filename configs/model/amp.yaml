# Adaptive Message Passing around any model/backbone (Errica et al. 2025)
defaults:
  - plain
  - depth: poisson
  - attention: transformer
  - _self_

_target_: longhop.models.AMP
name: amp
filter: state  # or input, none; what the gates are computed from
weight_prior_scale: 10.0
depth_prior:
  mean: null  # null is no prior
  scale: null  # of a folded normal; null makes it a Poisson
block: plain  # or gps, which model/attention is for; or nba, which the next two keys are for
backtracking: begrudging
readout: concat
