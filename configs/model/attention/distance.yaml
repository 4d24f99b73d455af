# The transformer, with a learned bias for each shortest-path distance
_target_: longhop.models.attention.DistanceBiased
heads: 4
dropout: 0.5  # of the attention weights
max_distance: 20
