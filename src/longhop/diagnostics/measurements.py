"""Every diagnostic of a trace, as plain values."""

from typing import Any

import torch
from torch import Tensor

from longhop.diagnostics.influence import Influence, measure_influence
from longhop.diagnostics.layers import diagnose_layers
from longhop.diagnostics.node_sample import NodeSample
from longhop.diagnostics.trace import Trace

_DRAWN_NODES = 200


def measure(trace: Trace, supervised: Tensor | None, *, probes: int, nodes: int) -> dict[str, Any]:
    """`supervised` [N] marks the nodes whose outputs count. The keys are in docs/diagnostics.md."""
    sample = NodeSample(trace.batch, supervised, nodes)
    influence = measure_influence(trace, sample)
    # Attention and walks do not squeeze through the edges, and show it by going further.
    is_local = influence.depth <= trace.hops if trace.is_local is None else trace.is_local
    is_local &= not influence.summary["pathless_share"].mean > 1e-9
    columns = *influence.by_distance, *influence.nodes_by_distance
    names = "influence", "influence_error", "nodes", "nodes_error"
    by_distance = zip(*(column.tolist() for column in columns), strict=True)
    return {
        "graphs": trace.batch.num_graphs,
        "nodes": int(sample.taken.sum()),
        "final_layer": trace.final_layer,
        "is_local": is_local,
        "depth": influence.depth,
        "layers": diagnose_layers(trace, probes=probes, sample=sample),
        "distances": [
            {"distance": hops, **dict(zip(names, row, strict=True))}
            for hops, row in enumerate(by_distance)
        ],
        "summary": summary_row(influence) | influence.of_the_graphs,
        "example": _example(trace, influence),
    }


def summary_row(influence: Influence) -> dict[str, float]:
    return {
        name + suffix: float(value)
        for name, estimate in influence.summary.items()
        for suffix, value in zip(("", "_error"), estimate, strict=True)
    }


def _example(trace: Trace, influence: Influence) -> dict[str, list[Any]]:
    """The surroundings of the sampled node that is farthest from another; it comes first."""
    hops, owner = influence.rounds[0].hops, trace.batch.graph_of_node.cpu()
    own = (owner == owner[hops.argmax()]).nonzero()[:, 0]
    own = own[hops[own].where(hops[own] >= 0, len(hops)).argsort(stable=True)[:_DRAWN_NODES]]
    place = torch.full_like(owner, -1).index_put((own,), torch.arange(len(own)))
    edges = place[trace.batch.graph.edge_index().cpu()]
    return {
        "edges": edges[:, (edges >= 0).all(dim=0)].sort(dim=0).values.T.unique(dim=0).tolist(),
        "influence": influence.first_round[own].tolist(),
    }
