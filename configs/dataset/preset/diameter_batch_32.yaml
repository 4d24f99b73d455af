defaults:
  - diameter
  - _self_

batch_size: 32
