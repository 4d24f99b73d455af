defaults:
  - adamw
  - _self_

lr: 0.003
weight_decay: 0.1
