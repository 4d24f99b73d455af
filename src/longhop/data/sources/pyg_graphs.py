"""A store from a user's PyG `Data`, whose kind of target and features are inferred."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from longhop.data import labels, pyg
from longhop.data.graphs import Array, Graphs, Rows
from longhop.data.labels import Labels
from longhop.data.packing import declare
from longhop.data.schema import Columns, Inputs, Level
from longhop.data.sources.own_graphs import OwnGraphs
from longhop.data.store import SPLITS, Store
from longhop.errors import UserError

MAX_CATEGORY = 100_000


@dataclass(frozen=True)
class Attributes:
    """Which of a `Data`'s are the features. By default `x` and `edge_attr`, where present."""

    node: list[str] | None = None
    edge: list[str] | None = None
    integers: Literal["categories", "numbers"] = "categories"


@dataclass(frozen=True, kw_only=True)
class FromData(OwnGraphs):
    """The edges stay as they are stored, and `directed` is only about links."""

    attributes: Attributes = field(default_factory=Attributes)

    def store_of(self, data: list[Any], given: list[Array]) -> Store:
        """`given` is a split of the graphs. A single graph has its own in its masks."""
        (node_names, node_count), (edge_names, edge_count) = (
            self._features(data, names, default)
            for names, default in ((self.attributes.node, "x"), (self.attributes.edge, "edge_attr"))
        )
        inputs, level = Inputs("pyg", (), node_names, edge_names), self._level(data)
        samples = list(pyg.samples(data, inputs, (node_count, edge_count)))
        predicts_edges = level == "link" and len(data) == 1 and samples[0].link_index is None
        if predicts_edges:
            samples = [replace(samples[0], link_index=samples[0].edge_index)]
        graphs = Graphs.of(samples, level)
        found = self._labels(data, graphs.rows(level).counts, level)
        if len(data) == 1 and self.split in ("auto", "column"):
            given = _masks(data[0], len(found.y))
        notes = [
            f"Features of each {what}: {', '.join(names) or 'none'}"
            + (f"; {count:,} columns of integers are categories." if count else ".")
            for what, names, count in (
                ("node", node_names, node_count),
                ("edge", edge_names, edge_count),
            )
        ]
        declared = replace(
            declare(found.target, inputs=inputs),
            nodes=_columns(graphs.nodes, "node"),
            edges=_columns(graphs.edges, "edge"),
        )
        return self.store(graphs, found, declared, given, notes)

    def _features(self, data: list[Any], names: list[str] | None, default: str) -> tuple[Any, int]:
        """The attributes, those of integers first, and the number of their columns."""
        first = data[0]
        if names is None:
            stored = pyg.attribute(first, default)
            names = [default] if stored is not None and 0 not in stored.shape[1:] else []
        arrays = {name: pyg.attribute(first, name) for name in names}
        widths = {
            name: int(np.prod(array.shape[1:]))
            for name, array in arrays.items()
            if array is not None and self.attributes.integers == "categories"
            if _are_integers(pyg.attribute(graph, name) for graph in data)
        }
        return tuple(sorted(names, key=lambda name: name not in widths)), sum(widths.values())

    def _level(self, data: list[Any]) -> Level:
        if self.level is not None:
            return self.level
        if "edge_label_index" in data[0]:
            return "link"
        ys = ((pyg.attribute(graph, "y"), graph.num_nodes) for graph in data)
        by_node = all(y is not None and y.shape[:1] == (size,) for y, size in ys)
        sizes = {graph.num_nodes for graph in data}
        is_flat = by_node and np.ndim(data[0].y) == 1
        if is_flat and len(data) > 1 and len(sizes) == 1 and sizes != {1}:
            raise UserError(
                "each y may be a label for each node, or as many for the graph. Set "
                "dataset.level=node or dataset.level=graph."
            )
        return "node" if by_node or len(data) == 1 else "graph"

    def _labels(self, data: list[Any], counts: Array, level: Level) -> Labels:
        name = "edge_label" if level == "link" else "y"
        stored = [pyg.attribute(graph, name) for graph in data]
        present = [(y, count) for y, count in zip(stored, counts, strict=True) if y is not None]
        if not present:
            total = int(counts.sum())
            return labels.existence(total) if level == "link" else labels.no_labels(total, level)
        width = next((y.size // count for y, count in present if count), 1) or 1
        parts = []
        for number, (y, count) in enumerate(zip(stored, counts.tolist(), strict=True)):
            if y is not None and (y.size != count * width or y.dtype.kind not in "biuf"):
                raise UserError(
                    f"{name} of graph {number} has the shape {y.shape} and type {y.dtype}, and a "
                    f"{level} target needs {count} × {width} numbers. dataset.level changes that."
                )
            parts.append(np.full((count, width), np.nan) if y is None else y.reshape(count, width))
        values = np.concatenate(parts).astype(np.float64)
        if np.isinf(values).any():
            raise UserError(f"some values of {name} are infinite.")
        if level == "link" and (values == 1).all():
            return labels.existence(len(values))
        names = [name] if width == 1 else [f"{name}{i}" for i in range(width)]
        if _are_integers(stored) and self.task != "regression" and not labels.is_binary(values):
            if (values[values < 0] == -1).all():  # which is how PyG marks a missing class
                values[values < 0] = np.nan
            are_classes = width == 1 and not (values < 0).any() and not labels.is_binary(values)
            if are_classes and self.task in ("auto", "multiclass"):
                # A class keeps its number, which is its column in a prediction.
                classes = range(int(min(np.nanmax(values), labels.MAX_CLASSES)) + 1)
                codes = np.nan_to_num(values[:, 0], nan=-1).astype(int)
                return labels.from_classes(codes, list(map(str, classes)), level, name, self.task)
        return labels.from_numbers(values, level, names, self.task)


def _are_integers(arrays: Iterable[Array | None]) -> bool:
    return all(a.dtype.kind in "iu" for a in arrays if a is not None and a.size)


def _columns(rows: Rows, level: str) -> Columns:
    has_gaps = rows.values is not None and bool(np.isnan(rows.values).any())
    if rows.categories is None:
        return Columns(has_gaps=has_gaps)
    if rows.categories.min(initial=0) < 0 or rows.categories.max(initial=0) >= MAX_CATEGORY:
        raise UserError(
            f"integer {level} features are categories, from 0 to below {MAX_CATEGORY:,}. If they "
            "are amounts, set dataset.attributes.integers=numbers."
        )
    sizes = rows.categories.max(axis=0, initial=0).astype(int) + 1
    return Columns(tuple(sizes.tolist()), has_gaps=has_gaps)


def _masks(graph: Any, size: int) -> list[Array]:
    """A fold for each column of the masks."""
    masks = [pyg.attribute(graph, f"{name}_mask") for name in SPLITS]
    present = {role: m for role, m in enumerate(masks) if m is not None and len(m) == size}
    if not present:
        return []
    present = {role: mask.reshape(size, -1).T.astype(bool) for role, mask in present.items()}
    roles = np.full((max(map(len, present.values())), size), -1)
    for role, mask in present.items():
        if (mask & (roles >= 0)).any():
            raise UserError(f"{SPLITS[role]}_mask overlaps another. Set dataset.split=random.")
        roles = np.where(mask, role, roles)
    return list(roles)
