"""Shortest paths between all the nodes of each graph."""

import torch
from torch import Tensor

from longhop.ops.cpu import distances as cpu
from longhop.ops.graph import Graph
from longhop.ops.memo import structural
from longhop.ops.modes import mode
from longhop.ops.runs import expand


@structural
def hop_distances(graph: Graph, limit: int) -> Tensor:
    """The hops from each key to each query of `graph.all_pairs()`, or limit + 1 if over `limit`.

    No path counts as too long a one. Shape: [P], uint8.
    """
    assert limit < 255
    if graph.in_degree.is_cpu and mode.has_kernels:
        return cpu.hop_distances(graph.adjacency()[1], graph.sizes, limit)
    return by_flooding(graph, limit)


def by_flooding(graph: Graph, limit: int) -> Tensor:
    """Column i of a row says whether that node reaches the i-th node of its graph."""
    device, largest = graph.in_degree.device, int(graph.sizes.max())
    (owner, position), columns = expand(graph.sizes), torch.arange(largest)
    real = (columns < graph.sizes[owner, None]).flatten().nonzero()[:, 0]
    reached = (
        torch.arange(largest, device=device) == position.to(device, non_blocking=True)[:, None]
    ).half()
    hops = torch.zeros_like(reached, dtype=torch.uint8)
    for _ in range(limit + 1):
        hops += reached == 0
        reached = reached.index_add(0, graph.sender, reached[graph.receiver]).clamp_(max=1)
    return hops.take(real.to(device, non_blocking=True))
