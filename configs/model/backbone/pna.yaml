# Several statistics of the messages, scaled by degree
_target_: longhop.models.backbones.PNA
name: pna
use_edges: true
aggregators: [mean, min, max, std]  # and sum
scalers: [identity, amplification, attenuation]
