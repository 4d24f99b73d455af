"""Positional and structural encodings: a cached statistic, and a network that embeds it."""

from longhop.models.encodings.base import Encoding
from longhop.models.encodings.position import LapPE, SignNet
from longhop.models.encodings.relative import EigenvectorDistance, StructureDifference
from longhop.models.encodings.structure import RWSE, Degree, Eigenvalues, HeatKernel

__all__ = [
    "RWSE",
    "Degree",
    "Eigenvalues",
    "EigenvectorDistance",
    "Encoding",
    "HeatKernel",
    "LapPE",
    "SignNet",
    "StructureDifference",
]
