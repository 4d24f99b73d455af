seed: 0
name: gps
reuse: false
data_dir: /tmp/data
cache_dir: /tmp/cache
output_dir: /tmp/outputs
dataset:
  _target_: longhop.data.sources.GraphProperty
  name: sssp
  batch_size: 4
  loss: mse
  metric: log10_mse
  train:
    nodes:
    - 8
    graphs_per_size: 12
  val:
    nodes:
    - 8
    graphs_per_size: 4
  test:
    nodes:
    - 8
    graphs_per_size: 4
  property: sssp
model:
  _target_: longhop.models.GPS
  name: gps
  num_layers: 1
  width: 8
  layout: norm_act
  norm: batch
  activation: gelu
  dropout: 0.0
  residual: true
  feed_forward: false
  share_weights: false
  embedding_init: glorot
  head:
    _target_: longhop.models.Head
    kind: mlp
    num_layers: 2
    pooling: mean
    norm: none
    activation: gelu
    dropout: 0.0
  backbone:
    _target_: longhop.models.backbones.PNA
    name: pna
    use_edges: true
    aggregators:
    - mean
    - min
    - max
    - std
    scalers:
    - identity
    - amplification
    - attenuation
  attention:
    _target_: longhop.models.attention.BigBird
    heads: 4
    dropout: 0.5
    block_size: 1
    random_blocks: 1
encoding:
  degree:
    _target_: longhop.models.Degree
    width: 1
  signnet:
    _target_: longhop.models.SignNet
    vectors: 10
    width: 1
    network: deepset
    num_layers: 1
    hidden: 3
  eigenvalues:
    _target_: longhop.models.Eigenvalues
    count: 10
    width: 1
  heat_kernel:
    _target_: longhop.models.HeatKernel
    times:
    - 0.5
    - 1
    - 2
    - 4
    - 8
    - 16
    width: 1
  eigenvector_distance:
    _target_: longhop.models.EigenvectorDistance
    vectors: 10
    hidden: 3
  structure_difference:
    _target_: longhop.models.StructureDifference
    steps: 3
optimizer:
  _target_: torch.optim.AdamW
  lr: 0.001
  weight_decay: 0.0
scheduler:
  _target_: longhop.training.schedules.Cosine
  warmup_epochs: 5
trainer:
  max_epochs: 2
  patience: null
  gradient_clip_val: null
  limit_train_batches: 1.0
  limit_val_batches: 1.0
  limit_test_batches: 1.0
  precision: 32-true
  accelerator: auto
  devices: 1
  num_nodes: 1
logger:
  wandb: null
diagnostics:
  snapshots: 10
  graphs: 32
  probes: 2
