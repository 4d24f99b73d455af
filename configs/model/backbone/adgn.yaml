# @package model
# A step of a stable differential equation, with nothing around it
backbone:
  _target_: longhop.models.backbones.ADGN
  name: adgn
  epsilon: 0.1
  gamma: 0.1
  aggregation: sum  # or gcn
# It has its own activation and residual, and a norm would undo its stability.
# In GPS these keys are for the rest of the block.
norm: ${if_gps:batch,none}
activation: ${if_gps:gelu,none}
residual: ${if_gps:true,false}
head:
  activation: gelu
