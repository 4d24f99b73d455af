"""One graph as a source reads it, before it joins the store."""

from dataclasses import dataclass

from numpy.typing import ArrayLike


@dataclass(frozen=True, kw_only=True, slots=True)
class Sample:
    num_nodes: int
    edge_index: ArrayLike  # [2, E]: senders, then receivers
    y: ArrayLike  # [outputs] for a graph, [N, outputs] for its nodes; a class is one integer
    node_categories: ArrayLike | None = None  # [N, columns]
    node_values: ArrayLike | None = None  # [N, columns]
    edge_categories: ArrayLike | None = None  # [E, columns]
    edge_values: ArrayLike | None = None  # [E, columns]
    edge_weights: ArrayLike | None = None  # [E], which the encodings read, and no backbone
