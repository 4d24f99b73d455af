defaults:
  - adamw
  - _self_

lr: 0.003
