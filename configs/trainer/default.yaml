# One GPU if there is one, or else the CPU
max_epochs: 100
patience: null  # stop after this many epochs without a better validation score
gradient_clip_val: null  # of the gradient's norm
limit_train_batches: 1.0  # an integer counts batches; a fraction is a share of them
limit_val_batches: 1.0
limit_test_batches: 1.0
precision: 32-true  # or bf16-mixed, 16-mixed
accelerator: auto
devices: 1
num_nodes: 1
compile: false  # the blocks, with torch.compile
cuda_graphs: false  # replay each training step from one launch
