"""A breadth-first search from every node."""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from longhop.ops.cpu.neighbour_sum import Adjacency
from longhop.ops.cpu.runtime import Indices, array, kernel, share, threads
from longhop.ops.runs import offsets


def hop_distances(outgoing: Adjacency, sizes: Tensor, limit: int) -> Tensor:
    first_nodes, first_pairs = array(offsets(sizes)), array(offsets(sizes * sizes))
    outgoing.check(first_nodes[-1])
    hops = np.full(first_pairs[-1], limit + 1, np.uint8)
    queues = np.empty((threads(), int(sizes.max())), np.int64)
    _search(*outgoing, first_nodes, first_pairs, limit, queues, hops)
    return torch.from_numpy(hops)


@kernel
def _search(
    starts: Indices,
    receivers: Indices,
    first_nodes: Indices,
    first_pairs: Indices,
    limit: int,
    queues: Indices,
    hops: Any,
) -> None:
    for part in prange(len(queues)):
        queue = queues[part]
        for graph in range(len(first_nodes) - 1):
            first, size = first_nodes[graph], first_nodes[graph + 1] - first_nodes[graph]
            for source in share(size, part, len(queues)):
                row = first_pairs[graph] + source * size - first
                queue[0], hops[row + first + source], taken, added = first + source, 0, 0, 1
                while taken < added and hops[row + queue[taken]] < limit:
                    u = queue[taken]
                    taken += 1
                    for edge in range(starts[u], starts[u + 1]):
                        v = receivers[edge]
                        if hops[row + v] > limit:
                            hops[row + v], queue[added] = hops[row + u] + 1, v
                            added += 1
