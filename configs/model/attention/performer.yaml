# The transformer estimated by random features; linear in the nodes
_target_: longhop.models.attention.Performer
heads: 4
dropout: 0.5  # of the result
features: 64
