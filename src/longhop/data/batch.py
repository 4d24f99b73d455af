"""What a model receives."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from longhop.ops import Graph


class Features(NamedTuple):
    """The inputs of M nodes or edges. Row i has the categories kinds[kind[i]]."""

    kinds: Tensor | None  # [T, columns], the distinct combinations of categories
    kind: Tensor | None  # [M]
    values: Tensor | None  # [M, columns]
    hidden: Tensor | None = None  # [M], the rows that a model must not see


class Links(NamedTuple):
    """The L pairs of nodes that a link target labels."""

    source: Tensor  # [L]
    destination: Tensor  # [L]
    features: Features = Features(None, None, None)
    known: Tensor | None = None  # [K, 2], all the links that count as true, if these are only some


@dataclass(frozen=True, eq=False)
class Batch:
    """G graphs as one disconnected graph, each one's nodes together."""

    graph: Graph
    graph_of_node: Tensor  # [N], PyG's `batch`
    sizes: Tensor  # [G], nodes per graph
    nodes: Features
    edges: Features  # in the order of the graph's edges
    encodings: dict[str, Tensor]  # each [N, ...] or [G, ...]
    y: Tensor  # [G, outputs], [N, outputs] or [L, outputs]; classes are [G], [N] or [L]
    scored: Tensor | None = None  # [M], the nodes whose labels count, if not all do
    links: Links | None = None
    may_have_isolated_nodes: bool = True

    @property
    def num_graphs(self) -> int:
        return len(self.sizes)
