# One CUDA GPU, with compiled blocks and replayed steps; run `make gpu-check` first
defaults:
  - gpu
  - _self_

compile: true
cuda_graphs: true
