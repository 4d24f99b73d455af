# The lowest eigenvectors of the Laplacian, whatever their signs
signnet:
  _target_: longhop.models.SignNet
  vectors: 10
  width: 16
  network: deepset  # or mlp
  num_layers: 4
  hidden: 32
