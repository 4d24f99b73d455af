defaults:
  - eccentricity
  - _self_

batch_size: 32
