defaults:
  - laplacian
  - _self_

batch_size: 64
