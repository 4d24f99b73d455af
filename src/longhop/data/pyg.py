"""PyG's `Data`, or dicts with its keys, as flat graphs."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from longhop.data.graphs import Array, Graphs
from longhop.data.pickles import read_torch
from longhop.data.sample import Sample
from longhop.data.schema import Inputs
from longhop.errors import UserError


def read_graphs(path: Path) -> list[Any]:
    """A `Data` or a list of them, from `torch.save`."""
    from torch_geometric.data import Data, HeteroData
    from torch_geometric.data.data import DataEdgeAttr, DataTensorAttr
    from torch_geometric.data.storage import BaseStorage, EdgeStorage, GlobalStorage, NodeStorage

    classes = [Data, DataEdgeAttr, DataTensorAttr, GlobalStorage]
    try:
        saved = read_torch(path, [*classes, HeteroData, BaseStorage, NodeStorage, EdgeStorage])
    except MemoryError:
        raise
    except Exception as error:  # a damaged archive raises nearly any type
        raise UserError(
            f"{path.name} cannot be read: {error}. It must be from torch.save(list(graphs), path), "
            "where each graph is a plain Data."
        ) from error
    return as_graph_list(saved)


def as_graph_list(graphs: Any) -> list[Any]:
    """From a `Data`, a `Batch`, or any collection of either."""
    from torch_geometric.data import Batch, Data

    is_many = isinstance(graphs, Iterable | Sequence) and not isinstance(graphs, Data | Batch)
    given = graphs if is_many else [graphs]
    found = [
        g for each in given for g in (each.to_data_list() if isinstance(each, Batch) else [each])
    ]
    for number, graph in enumerate(found):
        if not isinstance(graph, Data):
            raise UserError(f"graph {number} is a {type(graph).__name__}, and not PyG's Data.")
    if not found:
        raise UserError("there are no graphs.")
    return found


def attribute(graph: Any, name: str) -> Array | None:
    value = graph.get(name) if isinstance(graph, dict) else getattr(graph, name, None)
    if isinstance(value, torch.Tensor):
        value = value.detach().cpu().to_dense()
        return (value.float() if value.dtype == torch.bfloat16 else value).numpy()
    return None if value is None else np.asarray(value)


def _matrix(graph: Any, names: Sequence[str], number: int) -> Array | None:
    parts = []
    for name in names:
        if (part := attribute(graph, name)) is None or part.dtype.kind not in "biuf":
            raise UserError(f"graph {number} has no numbers in {name}")
        parts.append(part.reshape(len(part), int(np.prod(part.shape[1:]))))
        if len(part) != len(parts[0]):
            raise UserError(f"{name} and {names[0]} of graph {number} differ in their rows")
    return None if not parts else parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


def samples(
    graphs: Iterable[Any], inputs: Inputs, categorical: tuple[int, int], first: int = 0
) -> Iterator[Sample]:
    """Without labels. Of the nodes' and the edges' columns, the first `categorical` are."""
    for number, graph in enumerate(graphs, first):
        fields: dict[str, Any] = {}
        levels = ("node", inputs.node_attributes), ("edge", inputs.edge_attributes)
        for (level, names), count in zip(levels, categorical, strict=True):
            if (matrix := _matrix(graph, names, number)) is not None:
                fields[f"{level}_categories"] = matrix[:, :count] if count else None
                fields[f"{level}_values"] = matrix[:, count:] if matrix.shape[1] > count else None
        if (edge_index := attribute(graph, "edge_index")) is None:
            raise UserError(f"graph {number} has no edge_index")
        yield Sample(
            num_nodes=len(graph["x"]) if isinstance(graph, dict) else graph.num_nodes or 0,
            edge_index=edge_index if edge_index.size else edge_index.reshape(2, 0),
            link_index=attribute(graph, "edge_label_index"),
            **fields,
        )


def as_trained(graphs: Graphs, inputs: Inputs) -> Graphs:
    graphs = graphs.undirected() if inputs.undirected else graphs
    return graphs.with_self_loops() if inputs.self_loops else graphs
