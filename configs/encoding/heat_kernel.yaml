# The heat that stays at a node
heat_kernel:
  _target_: longhop.models.HeatKernel
  times: [0.5, 1, 2, 4, 8, 16]
  width: 16
