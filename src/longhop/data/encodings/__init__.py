"""What the encodings need from a graph's structure. Their networks are in `models/encodings/`."""

from longhop.data.encodings.base import Statistic
from longhop.data.encodings.degree import DegreeProfile
from longhop.data.encodings.laplacian import HeatDiagonal, LaplacianEigenpairs
from longhop.data.encodings.random_walk import ReturnProbabilities

__all__ = [
    "DegreeProfile",
    "HeatDiagonal",
    "LaplacianEigenpairs",
    "ReturnProbabilities",
    "Statistic",
]
