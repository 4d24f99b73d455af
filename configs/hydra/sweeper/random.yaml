# Random search
_target_: hydra_plugins._longhop.Search
method: random
trials: 30
seed: 0
params: null  # ranges to add to those of the command line
