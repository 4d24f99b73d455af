# Heat takes about the square of a path's length to cross it.
defaults:
  - eigenvalues
  - heat_kernel
  - degree
  - _self_

heat_kernel:
  times: [0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024]
  width: 32
