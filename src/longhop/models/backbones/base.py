"""What a block knows of its convolution."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from longhop.data.schema import Schema
from longhop.ops import Graph, Rows, evaluate


class Backbone(nn.Module, ABC):
    """Built as `Backbone(width, has_edge_features, **options)`."""

    reads_edges = False  # if so, e is the edges' embedding, or a learned constant for want of one
    updates_edges = False
    edge_tensors = 1  # how many [E, D] a layer keeps for its backward pass, to foresee its memory

    def adapt(self, schema: Schema) -> None:
        """Called once after building, for a backbone that needs more of the data's statistics."""

    def describe(self) -> str:
        """Its name in messages."""
        return type(self).__name__

    @abstractmethod
    def forward(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Tensor, Tensor | None]:
        """The new h [N, D] and, if it updates edges, the new e [E, D]."""

    def pending(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Rows, Tensor | None]:
        """`forward`, but the last maps may be left pending, to run with the rest of the block."""
        return self(h, e, graph)


class PendingBackbone(Backbone):
    """One that updates no edges, and whose new h can run with the rest of the block."""

    edge_tensors = 0

    @abstractmethod
    def update(self, h: Tensor, e: Tensor | None, graph: Graph) -> Rows: ...

    def forward(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Tensor, None]:
        return evaluate(self.update(h, e, graph)), None

    def pending(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Rows, Tensor | None]:
        if type(self).forward is not PendingBackbone.forward:  # a subclass has its own
            return super().pending(h, e, graph)
        return self.update(h, e, graph), None
