"""Several graphs as flat arrays, on their way to the store. It needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from longhop.data.sample import Sample
from longhop.data.schema import Level
from longhop.errors import UserError

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Rows:
    """The R nodes, edges or links of G graphs, each graph's together."""

    counts: Array  # [G]
    ends: Array | None = None  # [2, R], nodes counted from zero within their graph
    categories: Array | None = None  # [R, columns]
    values: Array | None = None  # [R, columns]
    weights: Array | None = None  # [R]

    @property
    def owner(self) -> Array:
        """[R], each row's graph."""
        return np.arange(len(self.counts)).repeat(self.counts)

    def take(self, rows: Array) -> "Rows":
        """`rows` must keep the graphs in order."""
        fields = (x if x is None else x[rows] for x in (self.categories, self.values, self.weights))
        counts = np.bincount(self.owner[rows], minlength=len(self.counts))
        return Rows(counts, None if self.ends is None else self.ends[:, rows], *fields)


@dataclass(frozen=True, eq=False)
class Graphs:
    nodes: Rows
    edges: Rows
    links: Rows | None = None
    y: Array | None = None  # a row for each graph, node or link

    def __len__(self) -> int:
        return len(self.nodes.counts)

    @classmethod
    def of(cls, samples: Sequence[Sample], level: Level, first: int = 0) -> Self:
        """Messages number the samples from `first`."""
        counts = np.array([sample.num_nodes for sample in samples], np.int64)
        if counts.min() < 1:
            raise UserError(f"graph {first + counts.argmin()} has no nodes")

        def joined(field: str, counts: Array | None) -> Array | None:
            return _join([getattr(sample, field) for sample in samples], field, counts, first)

        nodes = Rows(counts, None, joined("node_categories", counts), joined("node_values", counts))
        edges = _pairs([sample.edge_index for sample in samples], "edge", counts, first)
        fields = (joined(f"edge_{f}", edges.counts) for f in ("categories", "values", "weights"))
        edges, links = Rows(edges.counts, edges.ends, *fields), None
        if level == "link":
            links = _pairs([sample.link_index for sample in samples], "link", counts, first)
        labelled = links.counts if links else counts if level == "node" else None
        return cls(nodes, edges, links, joined("y", labelled))

    def rows(self, level: Level) -> Rows:
        """Those that a target of this level labels."""
        if level == "link":
            assert self.links is not None
            return self.links
        return self.nodes if level == "node" else Rows(np.ones(len(self), np.int64))

    def pair_keys(self, rows: Rows) -> tuple[Array, Array]:
        """A number [R] for each edge or link, and the number that its reverse would have."""
        sizes = self.nodes.counts
        u, v = rows.ends + (sizes.cumsum() - sizes).repeat(rows.counts)
        return u * sizes.sum() + v, v * sizes.sum() + u

    def both_ways(self, rows: Rows) -> tuple[Rows, Array]:
        """With the reverse of each pair that lacks it; and the row that each came from."""
        keys, reverses = self.pair_keys(rows)
        origin = np.concatenate([np.arange(len(keys)), np.flatnonzero(~among(reverses, keys))])
        order = rows.owner[origin].argsort(kind="stable")
        taken = rows.take(origin[order])
        assert taken.ends is not None
        ends = np.where(order < len(keys), taken.ends, taken.ends[::-1])
        return replace(taken, ends=ends), origin[order]

    def undirected(self) -> Self:
        return replace(self, edges=self.both_ways(self.edges)[0])

    def with_self_loops(self) -> Self:
        """One at each node, for edges without features."""
        assert self.edges.ends is not None
        sizes, (u, v) = self.nodes.counts, self.edges.ends
        others = self.edges.take(np.flatnonzero(u != v))
        loops = places(sizes)
        order = np.concatenate([others.owner, self.nodes.owner]).argsort(kind="stable")
        ends = np.concatenate([others.ends, [loops, loops]], axis=1)[:, order]
        return replace(self, edges=Rows(others.counts + sizes, ends))


def places(counts: Array) -> Array:
    """Each row's position within its graph, from the graphs' numbers of rows."""
    return np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)


def among(keys: Array, others: Array) -> NDArray[np.bool_]:
    """`np.isin`, several times as fast for many scattered integers."""
    if len(others) == 0:
        return np.zeros(len(keys), bool)
    others, order = np.sort(others), keys.argsort()
    found = np.empty(len(keys), bool)
    found[order] = others.take(others.searchsorted(keys[order]), mode="clip") == keys[order]
    return found


def _pairs(lists: Sequence[Any], name: str, sizes: Array, first: int) -> Rows:
    if lacking := [number for number, pairs in enumerate(lists, first) if pairs is None]:
        attribute = "edge_index" if name == "edge" else "edge_label_index"
        raise UserError(f"graph {lacking[0]} has no {attribute}, for its {name}s")
    lists = [np.asarray(pairs) for pairs in lists]
    for number, pairs in enumerate(lists, first):
        if pairs.ndim != 2 or len(pairs) != 2:
            raise UserError(f"the {name}s of graph {number} have shape {pairs.shape}, not (2, E)")
    counts = np.array([pairs.shape[1] for pairs in lists], np.int64)
    rows = Rows(counts, np.concatenate(lists, axis=1).astype(np.int64))
    check_ends(rows, name, sizes, first)
    return rows


def check_ends(rows: Rows, name: str, sizes: Array, first: int) -> None:
    assert rows.ends is not None
    outside = ((rows.ends < 0) | (rows.ends >= sizes.repeat(rows.counts))).any(axis=0)
    if outside.any():
        which = "an edge" if name == "edge" else f"a {name}"
        number = first + rows.owner[outside.argmax()]
        raise UserError(f"{which} of graph {number} names a node that the graph does not have")


def _join(parts: list[Any], field: str, counts: Array | None, first: int) -> Array | None:
    """Each part has `counts` rows, or without these is one row."""
    if all(part is None for part in parts):
        return None
    for number, part in enumerate(parts, first):
        if part is None:
            raise UserError(f"graph {number} has no {field}, and other graphs have")
    parts = [np.asarray(part) if counts is not None else np.asarray(part)[None] for part in parts]
    lengths = [1] * len(parts) if counts is None else counts.tolist()
    for number, (part, count) in enumerate(zip(parts, lengths, strict=True), first):
        if part.shape != (expected := (count, *parts[0].shape[1:])):
            raise UserError(f"{field} of graph {number} has shape {part.shape}, not {expected}")
    return np.concatenate(parts)
