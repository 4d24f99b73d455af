"""Attention between the nodes of each graph. Configs name these classes by this path."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Annotated, Any, ClassVar

import torch
from annotated_types import Le
from torch import Tensor, nn

from longhop import ops
from longhop.arguments import NonNegativeInt, PositiveInt, Rate
from longhop.data.store import Store
from longhop.errors import UserError
from longhop.models.layers import Linear
from longhop.ops import Graph, Rows


class Attention(nn.Module, ABC):
    """W_o mix(W_q h, W_k h, W_v h), initialised as `nn.MultiheadAttention`. [N, D] → [N, D]."""

    max_nodes: ClassVar[int | None] = None  # of one graph

    def __init__(self, width: int, *, heads: PositiveInt = 4, dropout: Rate = 0.5) -> None:
        super().__init__()
        if width % heads:
            raise UserError(f"model.attention.heads={heads} must divide model.width={width}.")
        self.heads, self.dropout = heads, dropout
        self.qkv, self.out = Linear(width, 3 * width), Linear(width, width)
        nn.init.xavier_uniform_(self.qkv.weight)
        nn.init.zeros_(self.qkv.bias)
        nn.init.zeros_(self.out.bias)

    def forward(self, h: Tensor, graph: Graph) -> Tensor:
        return ops.evaluate(self.pending(h, graph))

    def pending(self, h: Rows, graph: Graph) -> Rows:
        dropout = self.dropout if self.training else 0.0
        return self.out.pending(self.mix(self.qkv.pending(h), graph, dropout))

    @abstractmethod
    def mix(self, qkv: Rows, graph: Graph, dropout: float) -> Rows:
        """Shapes: [N, 3 D] → [N, D]."""

    def check(self, store: Store) -> None:
        if self.max_nodes is not None:
            store.refuse_graphs_over(
                self.max_nodes,
                "This attention, whose cost is quadratic,",
                "Use model/attention=performer or model/attention=bigbird, which are linear.",
            )


class Transformer(Attention):
    """Σ_j dropout(softmax_j(q_i · k_j / √C)) v_j for each head of C channels."""

    max_nodes = 50_000

    def mix(self, qkv: Rows, graph: Graph, dropout: float) -> Rows:
        return ops.then_attention(qkv, graph.all_pairs(), self.heads, dropout=dropout)


class DistanceBiased(Attention):
    """A transformer that adds a learned number to each score, by head and by the hops from j to i.

    Pairs beyond `max_distance` share a number with those that no path joins (Ying et al. 2021).
    """

    max_nodes = 20_000

    def __init__(
        self, width: int, *, max_distance: Annotated[PositiveInt, Le(254)] = 20, **options: Any
    ) -> None:
        super().__init__(width, **options)
        self.max_distance = max_distance
        self.bias = nn.Parameter(torch.zeros(max_distance + 2, self.heads))

    def mix(self, qkv: Rows, graph: Graph, dropout: float) -> Rows:
        bias = ops.PairBias(self.bias, ops.hop_distances(graph, self.max_distance))
        return ops.then_attention(qkv, graph.all_pairs(), self.heads, dropout=dropout, bias=bias)


class BigBird(Attention):
    """A transformer over the pairs of `ops.Pattern.bigbird` (Zaheer et al. 2020).

    Each layer has random blocks of its own, which stay the same throughout.
    """

    def __init__(
        self,
        width: int,
        *,
        block_size: PositiveInt = 16,
        random_blocks: NonNegativeInt = 3,
        **options: Any,
    ) -> None:
        super().__init__(width, **options)
        self.block_size, self.random_blocks = block_size, random_blocks
        self.seed = int(torch.randint(2**31, ()))

    def mix(self, qkv: Rows, graph: Graph, dropout: float) -> Rows:
        pattern = graph.bigbird_pairs(self.block_size, self.random_blocks, self.seed)
        return ops.then_attention(qkv, pattern, self.heads, dropout=dropout)

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self.seed)

    def set_extra_state(self, state: Tensor) -> None:
        self.seed = int(state)


class Performer(Attention):
    """`ops.linear_attention` with fixed random `features`. Dropout falls on its result."""

    directions: Tensor

    def __init__(self, width: int, *, features: PositiveInt = 64, **options: Any) -> None:
        super().__init__(width, **options)
        channels = width // self.heads
        # Orthogonal in groups, which lowers the variance, and with a normal vector's lengths.
        groups = [torch.empty(channels, channels) for _ in range(0, features, channels)]
        units = torch.cat([nn.init.orthogonal_(group) for group in groups])[:features]
        lengths = torch.randn(features, channels).norm(dim=1, keepdim=True)
        self.register_buffer("directions", lengths * units)

    def mix(self, qkv: Rows, graph: Graph, dropout: float) -> Rows:
        attend = partial(
            ops.linear_attention, graph=graph, heads=self.heads, directions=self.directions
        )
        return ops.then_activate(ops.then_call(qkv, attend), dropout=dropout)
