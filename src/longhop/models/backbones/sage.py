from torch import Tensor

from longhop.models.backbones.base import PendingBackbone
from longhop.models.layers import Linear
from longhop.ops import Graph, Rows, then_activate, then_neighbour_sum


class SAGE(PendingBackbone):
    """W₁ (Σ h_u / d_v) + b + W₂ h_v (Hamilton et al. 2017). Shapes: h [N, D]."""

    def __init__(self, width: int, has_edge_features: bool = False) -> None:
        super().__init__()
        self.neighbours = Linear(width, width)
        self.own = Linear(width, width, bias=False)

    def update(self, h: Tensor, e: Tensor | None, graph: Graph) -> Rows:
        mean = then_neighbour_sum(h, graph, graph.mean_scales(h.dtype))
        return then_activate(self.neighbours.pending(mean), residual=self.own.pending(h))
