# On this machine, each job in a process of its own
_target_: hydra_plugins._longhop.Local
jobs: 1  # at once; they share out the cores and the GPUs
