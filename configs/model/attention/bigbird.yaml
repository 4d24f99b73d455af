# Neighbouring, global and random blocks of nodes; linear in the nodes
_target_: longhop.models.attention.BigBird
heads: 4
dropout: 0.5  # of the attention weights
block_size: 16
random_blocks: 3
