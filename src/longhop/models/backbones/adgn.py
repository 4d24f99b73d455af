from typing import Literal

import torch
from torch import Tensor

from longhop import ops
from longhop.arguments import NonNegativeFloat, PositiveFloat
from longhop.models.backbones.base import Backbone
from longhop.models.layers import Linear
from longhop.ops import Graph


class ADGN(Backbone):
    """h_v + ε tanh((W − Wᵀ − γI) h_v + Σ V h_u + b) (Gravina et al. 2023).

    With `aggregation="gcn"` the sum is GCN's, self-loops included. Shapes: h [N, D].
    """

    edge_tensors = 0

    def __init__(
        self,
        width: int,
        has_edge_features: bool = False,
        *,
        epsilon: PositiveFloat = 0.1,
        gamma: NonNegativeFloat = 0.1,
        aggregation: Literal["sum", "gcn"] = "sum",
    ) -> None:
        super().__init__()
        self.epsilon, self.gamma, self.aggregation = epsilon, gamma, aggregation
        self.own = Linear(width, width)  # W and b
        self.neighbours = Linear(width, width, bias=False)  # V

    def forward(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Tensor, None]:
        weight = self.own.weight - self.own.weight.T
        weight.diagonal().sub_(self.gamma)
        scales = graph.symmetric_scales(True, h.dtype) if self.aggregation == "gcn" else None
        heard = ops.then_neighbour_sum(self.neighbours.pending(h), graph, scales)
        x = ops.then_activate(ops.then_linear(h, weight, self.own.bias), residual=heard)
        return torch.add(h, ops.evaluate(ops.then_activate(x, "tanh")), alpha=self.epsilon), None
