# The degree, and the range, mean and spread of the neighbours'
degree:
  _target_: longhop.models.Degree
  width: 8
