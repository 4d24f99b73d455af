defaults:
  - sssp
  - _self_

batch_size: 32
loss: l1  # under the squared error, training finds the algorithm and loses it again
