# Scales each message by how far apart the edge's ends are (PEG)
eigenvector_distance:
  _target_: longhop.models.EigenvectorDistance
  vectors: 10
  hidden: 32
