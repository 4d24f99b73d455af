import torch
from torch import Tensor, nn

from longhop.models.backbones.base import PendingBackbone
from longhop.models.layers import Linear
from longhop.ops import Graph, Rows, then_neighbour_sum, then_relu_sum


class GCN(PendingBackbone):
    """b + Σ W h_u / √(d_u d_v) (Kipf and Welling 2017), d being the in-degree.

    With `use_edges` it is GCN+ (Luo et al. 2025): b + Σ relu(W h_u + e_uv), which has neither
    self-loops nor normalisation. Shapes: h [N, D], e [E, D].
    """

    def __init__(
        self,
        width: int,
        has_edge_features: bool = False,
        *,
        use_edges: bool = False,
        self_loops: bool = True,
    ) -> None:
        super().__init__()
        self.reads_edges, self.self_loops = use_edges, self_loops
        self.linear = Linear(width, width, bias=False)
        self.bias = nn.Parameter(torch.zeros(width))
        if not use_edges:  # each variant starts as its authors' does
            nn.init.xavier_uniform_(self.linear.weight)

    def update(self, h: Tensor, e: Tensor | None, graph: Graph) -> Rows:
        x = self.linear.pending(h)
        if self.reads_edges:
            assert e is not None
            return then_relu_sum(x, graph, e, bias=self.bias)
        scales = graph.symmetric_scales(self.self_loops, h.dtype)
        return then_neighbour_sum(x, graph, scales, self.bias)
