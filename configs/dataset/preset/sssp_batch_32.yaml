defaults:
  - sssp
  - _self_

batch_size: 32
