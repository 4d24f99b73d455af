"""A random key for each node, from which walks and masks are drawn."""

import torch
from torch import Tensor

from longhop.ops.graph import Graph
from longhop.ops.hashing import below, derive
from longhop.ops.memo import structural
from longhop.ops.runs import expand


def node_keys(graph: Graph, draw: int | None) -> Tensor:
    """[N]. A numbered draw depends on nothing but the node's own graph; None is a fresh one."""
    if draw is None:
        return torch.randint_like(graph.in_degree, -(2**63), 2**63 - 1)
    return derive(_keys_of_structure(graph), draw)


def chance(keys: Tensor, rate: float) -> Tensor:
    """True for a share `rate` of the keys."""
    return below(keys, 2**31) < rate * 2**31


@structural
def _keys_of_structure(graph: Graph) -> Tensor:
    sizes = graph.sizes.to(graph.in_degree.device, non_blocking=True)
    owner, position = expand(sizes, graph.num_nodes)
    of_edges = derive(derive(position, 1)[graph.sender], position[graph.receiver])
    return derive(derive(sizes, 2).index_add(0, owner[graph.receiver], of_edges)[owner], position)
