from typing import Literal

import torch
from torch import Tensor, nn

from longhop.arguments import Rate
from longhop.models.backbones.base import PendingBackbone
from longhop.models.layers import MLP, Activate, Linear, Norm
from longhop.ops import (
    Activation,
    Graph,
    Rows,
    Scales,
    then_activate,
    then_neighbour_sum,
    then_relu_sum,
)


class GIN(PendingBackbone):
    """MLP((1 + ε) h_v + Σ h_u) (Xu et al. 2019).

    With `use_edges`, on data that has edge features, it is GINE (Hu et al. 2020), whose messages
    are relu(h_u + e_uv), or relu(h_u + W e_uv + b) with `project_edges`. `norm` and `dropout` are
    inside the MLP. Shapes: h [N, D], e [E, D].
    """

    def __init__(
        self,
        width: int,
        has_edge_features: bool = False,
        *,
        use_edges: bool = True,
        epsilon: float = 0.0,
        learn_epsilon: bool = False,
        mlp_layers: Literal[1, 2] = 2,
        activation: Activation = "relu",
        dropout: Rate = 0.0,
        norm: Norm = "none",
        project_edges: bool = False,
    ) -> None:
        super().__init__()
        self.reads_edges = use_edges and has_edge_features
        self.learned_epsilon = nn.Parameter(torch.tensor(float(epsilon))) if learn_epsilon else None
        self.root = 1.0 if learn_epsilon else 1.0 + epsilon
        self.mlp = MLP(Linear(width, width))
        self.project = Linear(width, width) if project_edges and self.reads_edges else None
        if mlp_layers == 2:
            self.mlp.append(Activate(width, norm=norm, activation=activation, dropout=dropout))
            self.mlp.append(Linear(width, width))

    def update(self, h: Tensor, e: Tensor | None, graph: Graph) -> Rows:
        if self.reads_edges:
            assert e is not None
            e = e if self.project is None else self.project(e)
            x: Rows = then_relu_sum(h, graph, e, self.root)
        else:
            x = then_neighbour_sum(h, graph, Scales(root=h.new_full((len(h),), self.root)))
        if self.learned_epsilon is not None:
            x = then_activate(x, residual=self.learned_epsilon * h)
        return self.mlp.pending(x)
