"""Encodings of how an edge's two ends differ."""

import torch
from torch import Tensor

from longhop.arguments import PositiveInt
from longhop.data.batch import Batch
from longhop.data.encodings import LaplacianEigenpairs, ReturnProbabilities
from longhop.models.encodings.base import Encoding
from longhop.models.layers import MLP, Activate, Linear


class EigenvectorDistance(Encoding[LaplacianEigenpairs]):
    """σ(MLP(‖p_u − p_v‖²)), where p holds a node's entries in the lowest eigenvectors.

    This is PEG (Wang et al. 2022). A self-loop is left at one, like those that a backbone adds.
    """

    place = "messages"

    def __init__(self, *, vectors: PositiveInt = 10, hidden: PositiveInt = 32) -> None:
        super().__init__(LaplacianEigenpairs(vectors), 1)
        self.network = MLP(
            Linear(1, hidden), Activate(hidden, activation="relu"), Linear(hidden, 1)
        )

    def forward(self, batch: Batch) -> Tensor:
        graph, p = batch.graph, self.statistic.vectors(batch)
        distance = (graph.at_senders(p) - graph.at_receivers(p)).square().sum(dim=1, keepdim=True)
        is_loop = (graph.sender == graph.receiver)[:, None]
        return torch.where(is_loop, 1, self.network(distance).sigmoid())


class StructureDifference(Encoding[ReturnProbabilities]):
    """p_u − p_v, where p holds the return probabilities of RWSE."""

    place = "edges"

    def __init__(self, *, steps: PositiveInt = 20) -> None:
        super().__init__(ReturnProbabilities(steps), steps)

    def forward(self, batch: Batch) -> Tensor:
        p = self.statistic.read(batch)
        return batch.graph.at_senders(p) - batch.graph.at_receivers(p)
