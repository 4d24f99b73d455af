"""`longhop.diagnose`"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from longhop.analysis import NODES, PROBES
from longhop.analysis.diagnosis import Diagnosis
from longhop.data.pyg import as_graph_list
from longhop.diagnostics.fit import explained
from longhop.diagnostics.foreign import (
    Forward,
    call_by_names,
    predictions,
    tracing_foreign,
    without_caches,
)
from longhop.diagnostics.measurements import measure
from longhop.diagnostics.trace import evaluating
from longhop.errors import UserError
from longhop.models import Model

_FIT_GRAPHS = 1_024


def diagnose(
    model: nn.Module,
    graphs: Any,
    *,
    forward: Forward = call_by_names,
    layers: Sequence[nn.Module] | None = None,
    fit: float | None = None,
    max_graphs: int = 32,
    nodes: int = NODES,
    probes: int = PROBES,
) -> Diagnosis:
    """Measure a PyG model on a sample of `graphs`. The model and the graphs stay as they are.

    `forward(model, batch)` calls it, and `layers` are its layers if not those of PyG in it. `fit`
    is from 0 to 1; by default it is taken from `y`, within `train_mask` if there is one, so give
    training graphs. Print the result, or `save(folder)` its figures.
    """
    from torch_geometric.data import Batch, Dataset

    if isinstance(model, Model):
        raise UserError("For one of longhop's own models, use `longhop diagnose RUN_DIR`.")
    if min(max_graphs, nodes) < 1 or probes < 2:
        raise UserError("max_graphs and nodes must be at least 1, and probes at least 2.")
    every = graphs if isinstance(graphs, Dataset) else as_graph_list(graphs)
    if every[0].edge_index is None:
        raise UserError("The graphs need an edge_index. Leave out ToSparseTensor.")
    order = torch.randperm(len(every), generator=torch.Generator().manual_seed(0))
    device = next(model.parameters(), torch.empty(0)).device
    batches = (
        Batch.from_data_list([every[i] for i in ids.sort().values.tolist()]).to(device)
        for ids in order[: max(_FIT_GRAPHS, max_graphs)].split(max_graphs)
    )
    first = next(batches)
    with without_caches(model), torch.random.fork_rng([]):
        with evaluating(model, requires_grad=False), torch.no_grad():
            scored = [first, *(batches if fit is None else ())]
            outputs = [(predictions(forward, model, data.clone()), data) for data in scored]
        by_node = len(outputs[0][0]) == first.num_nodes != first.num_graphs
        with tracing_foreign(model, first.clone(), forward, layers) as trace:
            supervised = _labelled(first) if by_node else None
            measured = measure(trace, supervised, probes=probes, nodes=nodes)
    fit = _fit(outputs, by_node) if fit is None else fit
    return Diagnosis(
        type(model).__name__, fit, measured | {"level": "node" if by_node else "graph"}
    )


def _labelled(data: Any) -> Tensor | None:
    if "train_mask" in data:
        return data.train_mask.reshape(data.num_nodes, -1)[:, 0].bool()
    if data.y is None or len(data.y) != data.num_nodes:
        return None
    y = data.y.reshape(data.num_nodes, -1)
    return (~y.isnan() if y.is_floating_point() else y >= 0).any(dim=1)


def _fit(outputs: list[tuple[Tensor, Any]], by_node: bool) -> float:
    """Outputs are taken for logits if the labels are classes. For 0 and 1, any reading may fit."""
    parts = []
    for output, data in outputs:
        if not isinstance(data.y, Tensor) or data.y.numel() % len(output):
            return math.nan
        rows = _labelled(data) if by_node else None
        both = output.reshape(len(output), -1), data.y.reshape(len(output), -1)
        parts.append([x if rows is None else x[rows] for x in both])
    prediction, y = map(torch.cat, zip(*parts, strict=True))
    if prediction.shape != y.shape:
        are_classes = y.shape[1] == 1 and not y.is_floating_point()
        return explained(prediction, y[:, 0].long(), "multiclass") if are_classes else math.nan
    if not (y.isnan() | (y == 0) | (y == 1)).all():
        return explained(prediction, y, "regression")
    are_probabilities = prediction.min() >= 0 and prediction.max() <= 1
    logits = prediction.logit(1e-7) if are_probabilities else prediction
    return max(explained(logits, y, "multilabel"), explained(prediction, y, "regression"))
