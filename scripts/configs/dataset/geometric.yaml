_target_: generated.Geometric
name: geometric
batch_size: 1
loss: cross_entropy
metric: accuracy
nodes: ???
degree: 10
