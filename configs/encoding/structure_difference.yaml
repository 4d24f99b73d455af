# Adds to each edge the difference of its ends' RWSE
structure_difference:
  _target_: longhop.models.StructureDifference
  steps: 20
