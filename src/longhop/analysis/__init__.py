"""What `longhop diagnose` and `longhop smoothing` do."""

NODES, PROBES = 128, 32  # a diagnosis's, for the influence and for the sensitivity
