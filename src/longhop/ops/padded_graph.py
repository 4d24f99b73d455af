"""The graph of a batch that was padded to a fixed shape."""

from torch import Tensor

from longhop.ops.graph import Graph
from longhop.ops.modes import NeedsOwnShapeError
from longhop.ops.pattern import Segments


class PaddedGraph(Graph):
    """Nothing on the host knows its graphs' sizes, so the same launches serve every such batch."""

    def __init__(
        self,
        sender: Tensor,
        receiver: Tensor,
        by_sender: Tensor,
        in_degree: Tensor,
        out_degree: Tensor,
        segments: Segments,
    ) -> None:
        self._ends, self._by_sender = (sender, receiver), by_sender
        self.in_degree, self.out_degree = in_degree, out_degree
        self.memo, self._segments = {}, segments

    @property
    def sizes(self) -> Tensor:  # type: ignore[override]
        raise NeedsOwnShapeError("the sizes of the batch's graphs, on the host")

    def all_pairs(self) -> Segments:
        return self._segments
