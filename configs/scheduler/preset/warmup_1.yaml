defaults:
  - cosine
  - _self_

warmup_epochs: 1
