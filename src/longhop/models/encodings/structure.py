"""Encodings of what a node's surroundings, or its whole graph, look like."""

from typing import Annotated

from annotated_types import MinLen
from torch import Tensor

from longhop import ops
from longhop.arguments import PositiveFloat, PositiveInt
from longhop.data.batch import Batch
from longhop.data.encodings import (
    DegreeProfile,
    HeatDiagonal,
    LaplacianEigenpairs,
    ReturnProbabilities,
)
from longhop.models.encodings.base import Encoding
from longhop.models.layers import MLP, Activate, Linear


class RWSE(Encoding[ReturnProbabilities]):
    """W BN(p) + b, where p_k is the probability that a walk of k steps returns to its start."""

    def __init__(self, *, steps: PositiveInt = 20, width: PositiveInt = 28) -> None:
        super().__init__(ReturnProbabilities(steps), width)
        self.network = MLP(Activate(steps, norm="batch"), Linear(steps, width))

    def forward(self, batch: Batch) -> Tensor:
        return self.network(self.statistic.read(batch))


class HeatKernel(Encoding[HeatDiagonal]):
    """W BN(p) + b, where p_t = exp(−t L)_vv is the heat that is left at a node after a time t."""

    def __init__(
        self,
        *,
        times: Annotated[tuple[PositiveFloat, ...], MinLen(1)] = (0.5, 1, 2, 4, 8, 16),
        width: PositiveInt = 16,
    ) -> None:
        super().__init__(HeatDiagonal(tuple(times)), width)
        self.network = MLP(Activate(len(times), norm="batch"), Linear(len(times), width))

    def forward(self, batch: Batch) -> Tensor:
        return self.network(self.statistic.read(batch))


class Degree(Encoding[DegreeProfile]):
    """W p + b, where p is a node's degree and the range, mean and spread of its neighbours'."""

    def __init__(self, *, width: PositiveInt = 8) -> None:
        super().__init__(DegreeProfile(), width)
        self.network = Linear(5, width)

    def forward(self, batch: Batch) -> Tensor:
        return self.network(self.statistic.read(batch))


class Eigenvalues(Encoding[LaplacianEigenpairs]):
    """W λ + b for each node of a graph, from the Laplacian's lowest eigenvalues λ."""

    def __init__(self, *, count: PositiveInt = 10, width: PositiveInt = 8) -> None:
        super().__init__(LaplacianEigenpairs(count), width)
        self.network = Linear(count, width)

    def forward(self, batch: Batch) -> Tensor:
        return ops.gather(self.network(self.statistic.values(batch)), batch.graph_of_node)
