"""The graph whose vertices are another graph's directed edges."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor

from longhop.errors import UserError
from longhop.ops.cpu.junction_sum import Junctions
from longhop.ops.graph import Graph
from longhop.ops.memo import structural
from longhop.ops.rows import gather, scatter_sum
from longhop.ops.runs import expand, offsets

Backtracking = Literal["never", "begrudging", "always"]


class _Side(NamedTuple):
    """The edges at one of their ends, listed by that node and then by the other end."""

    node: Tensor  # [E], each edge's end on this side
    offsets: Tensor  # [N + 1], where each node's edges are in the list
    edges: Tensor  # [E], the list
    keys: Tensor  # [E], node · N + the other end, ascending like the list

    @staticmethod
    def of(node: Tensor, other: Tensor, degree: Tensor) -> "_Side":
        keys, edges = (node * len(degree) + other).sort(stable=True)
        return _Side(node, offsets(degree), edges, keys)

    def find(self, node: Tensor, other: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """The stretches of the list with these two ends; empty ones where not `wanted`."""
        keys = node * (len(self.offsets) - 1) + other
        start = torch.searchsorted(self.keys, keys)
        return start, torch.where(wanted, torch.searchsorted(self.keys, keys, right=True), start)


class LineGraph(Graph):
    """The edge u → v hears the edges w → u, except those from w = v.

    Those are heard too if `backtracking` is `always`, or is `begrudging` and u hears from nobody
    else. Degrees and `sum_neighbours` cost O(E). Anything else lists the pairs of edges, about
    Σ d (d − 1) of them, and more than `max_pairs` are refused.
    """

    _lists_edges = False

    def __init__(
        self, graph: Graph, backtracking: Backtracking, max_pairs: int | None = None
    ) -> None:
        u, v = graph.sender, graph.receiver
        self.memo, self.max_pairs = {}, max_pairs
        self._entering = _Side.of(v, u, graph.in_degree)
        self._leaving = _Side.of(u, v, graph.out_degree)
        if backtracking == "begrudging":
            is_new_sender = self._entering.keys.diff(prepend=u.new_full((1,), -1)) != 0
            senders = torch.zeros_like(graph.in_degree).index_add_(0, v, is_new_sender.long())
            self._no_return = senders > 1  # [N]
        else:
            self._no_return = torch.full_like(graph.in_degree, backtracking == "never").bool()
        self._unheard = self._entering.find(u, v, self._no_return[u])
        self._unreached = self._leaving.find(v, u, self._no_return[v])
        self.in_degree = graph.in_degree[u] - (self._unheard[1] - self._unheard[0])
        self.out_degree = graph.out_degree[v] - (self._unreached[1] - self._unreached[0])

    @structural
    def num_pairs(self) -> int:
        """Their number, unless it is more than may be listed."""
        count = int(self.in_degree.sum())
        if self.max_pairs is not None and count > self.max_pairs:
            raise UserError(
                f"This backbone needs all {count:,} pairs of consecutive edges at once, and about "
                f"{self.max_pairs:,} fit in memory. Use a backbone whose messages depend on the "
                "sender alone (gcn or gin with model.backbone.use_edges=false, sage, adgn), or "
                "lower dataset.batch_size or model.width."
            )
        return count

    @property
    def sender(self) -> Tensor:
        return self._pairs()[0]

    @property
    def receiver(self) -> Tensor:
        return self._pairs()[1]

    @property
    @structural
    def by_sender(self) -> Tensor:
        return self.sender.argsort(stable=True)

    @structural
    def loops(self) -> Tensor:
        u, v = self._leaving.node, self._entering.node
        return ((u == v) & ~self._no_return[u]).long()

    @structural
    def _pairs(self) -> tuple[Tensor, Tensor]:
        receiver, position = expand(self.in_degree, self.num_pairs())
        position += self._entering.offsets[self._leaving.node][receiver]
        start, end = self._unheard
        position += (position >= start[receiver]) * (end - start)[receiver]
        return self._entering.edges[position], receiver

    def _plain_sum(self, x: Tensor) -> Tensor:
        """The sum into u, less the sum over the edges v → u."""
        u, v, edges = self._leaving.node, self._entering.node, self.num_nodes
        twins, unheard = self._groups()
        into_nodes = scatter_sum(x, v, len(self._no_return))
        return gather(into_nodes, u) - gather(scatter_sum(x, twins, edges + 1), unheard)

    @structural
    def _groups(self) -> tuple[Tensor, Tensor]:
        """For each edge a number that it shares with its doubles, and that of its unheard edges."""
        v = self._entering.node
        own, _ = self._entering.find(v, self._leaving.node, self._no_return[v])
        start, end = self._unheard
        return own, torch.where(end > start, start, self.num_nodes)

    @structural
    def _routes(self) -> tuple[Junctions, Junctions]:
        entering, leaving = ((s.offsets, s.edges) for s in (self._entering, self._leaving))
        return (
            Junctions.of(*entering, *leaving, *self._unheard),
            Junctions.of(*leaving, *entering, *self._unreached),
        )
