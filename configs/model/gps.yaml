# GraphGPS: any model/backbone beside any model/attention (Rampášek et al. 2022)
defaults:
  - plain
  - attention: transformer
  - _self_
  - override backbone: gatedgcn

_target_: longhop.models.GPS
name: gps
