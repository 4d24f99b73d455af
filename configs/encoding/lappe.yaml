# The lowest eigenpairs of the Laplacian
lappe:
  _target_: longhop.models.LapPE
  vectors: 10
  width: 16
  network: deepset  # or transformer, which the next two keys are for
  num_layers: 2
  heads: 4
