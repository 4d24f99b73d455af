# Bayesian search for the best validation score, with a tree-structured Parzen estimator
defaults:
  - random
  - _self_

method: bayesian
random_trials: 10  # before the scores are used
at_once: ${oc.select:hydra.launcher.jobs,4}  # trials that are proposed together
