# Every node attends to all of its graph
_target_: longhop.models.attention.Transformer
heads: 4
dropout: 0.5  # of the attention weights
