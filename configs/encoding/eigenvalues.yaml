# The lowest eigenvalues of the Laplacian
eigenvalues:
  _target_: longhop.models.Eigenvalues
  count: 10
  width: 8
