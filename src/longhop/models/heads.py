"""From node states to predictions."""

from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from longhop import ops
from longhop.arguments import PositiveInt, Rate
from longhop.data.batch import Batch
from longhop.data.schema import Target
from longhop.models.layers import MLP, Activate, Linear, Norm
from longhop.models.pair_scores import PairScores
from longhop.ops import Activation

Pooling = Literal["sum", "mean", "max", "all"]


def pool(h: Tensor, batch: Batch, pooling: Pooling) -> Tensor:
    """Shapes: [N, D] → [G, D]; `all` gives [G, 3D], the sum, the maximum and the mean."""
    h = ops.without_padding(h)
    if pooling == "max":
        return ops.scatter_max(h, batch.graph_of_node, batch.num_graphs)
    total = ops.scatter_sum(h, batch.graph_of_node, batch.num_graphs)
    if pooling == "sum":
        return total
    mean = total / batch.sizes[:, None]
    return mean if pooling == "mean" else torch.cat([total, pool(h, batch, "max"), mean], dim=1)


class Head(nn.Module):
    """Pooling, for graph targets; norm; (dropout, linear, activation) × (k − 1); dropout, linear.

    `mlp` keeps the width throughout, and `halving` halves it in each hidden layer. For a link
    target the result is a vector for each node, from which `PairScores` predicts.
    """

    def __init__(
        self,
        width: int,
        target: Target,
        *,
        kind: Literal["mlp", "halving"] = "mlp",
        num_layers: PositiveInt = 2,
        pooling: Pooling = "mean",
        norm: Norm = "none",
        activation: Activation = "gelu",
        dropout: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.pooling = pooling if target.level == "graph" else None
        width *= 3 if self.pooling == "all" else 1
        widths = [width if kind == "mlp" else max(width >> k, 1) for k in range(num_layers)]
        self.mlp = MLP(Activate(width, norm=norm, dropout=dropout))
        for wide, narrow in pairwise(widths):
            self.mlp.append(Linear(wide, narrow))
            self.mlp.append(Activate(narrow, activation=activation, dropout=dropout))
        self.pairs = PairScores(widths[-1], target, activation) if target.level == "link" else None
        self.mlp.append(Linear(widths[-1], target.size if self.pairs is None else widths[-1]))

    def forward(self, h: Tensor, batch: Batch) -> Tensor:
        out = self.mlp(h if self.pooling is None else pool(h, batch, self.pooling))
        return out if self.pairs is None else self.pairs(out, batch)
