import torch
import torch.nn.functional as F
from torch import Tensor, nn

from longhop import ops
from longhop.arguments import PositiveInt, Rate
from longhop.errors import UserError
from longhop.models.backbones.base import Backbone
from longhop.models.layers import Linear
from longhop.ops import Graph


class GAT(Backbone):
    """b + Σ α_uv W h_u for each head, concatenated (Veličković et al. 2018).

    α_uv is the softmax over u of LeakyReLU(a · W h_u + c · W h_v). Each node has exactly one
    self-loop, as in PyG. Shapes: h [N, D].
    """

    edge_tensors = 0

    def __init__(
        self,
        width: int,
        has_edge_features: bool = False,
        *,
        heads: PositiveInt = 1,
        negative_slope: float = 0.2,
        dropout: Rate = 0.0,
    ) -> None:
        super().__init__()
        if width % heads:
            raise UserError(f"model.backbone.heads={heads} must divide model.width={width}.")
        self.heads, self.negative_slope, self.dropout = heads, negative_slope, dropout
        self.attention = nn.Parameter(torch.empty(2, heads, width // heads))  # a and c
        self.bias = nn.Parameter(torch.zeros(width))
        self.linear = Linear(width, width, bias=False)
        for weight in *self.attention, self.linear.weight:
            nn.init.xavier_uniform_(weight.detach())

    def forward(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Tensor, None]:
        x = self.linear(h)
        # a · W h is (aᵀ W) h, a product with one column for each head.
        maps = self.attention.transpose(0, 1) @ self.linear.weight.unflatten(0, (self.heads, -1))
        scores = ops.linear(h, maps.transpose(0, 1).flatten(0, 1))
        sent, received = scores.to(self.bias.dtype).chunk(2, dim=1)  # [N, heads]
        weights = graph.softmax(sent, received, self.negative_slope)
        edge, own = (F.dropout(each, self.dropout, self.training) for each in weights)
        return graph.sum_weighted(x, edge, own) + self.bias, None
