# Every combination of the swept values
_target_: hydra_plugins._longhop.Grid
params: null  # sweeps to add to those of the command line
