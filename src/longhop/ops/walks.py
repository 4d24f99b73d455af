"""Non-backtracking random walks, for a whole batch at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from longhop.ops.cpu import walks as cpu
from longhop.ops.cpu.runtime import has_kernel
from longhop.ops.graph import Graph
from longhop.ops.hashing import below, derive
from longhop.ops.runs import expand, offsets

MAX_WINDOW = 32  # its 63 bits fill an int64


class Walks(NamedTuple):
    """W walks of L positions; all [W, L]. One that cannot go on has the node −1 from there.

    With a window of s, bit j − 1 is set if the node is that of j steps ago (j = 1..s), and bit
    s + j − 2 if it has an edge to the node of j steps ago (j = 2..s).
    """

    nodes: Tensor
    edges: Tensor  # by which the walk came to the node, or −1
    bits: Tensor


def count_walks(sizes: Tensor, rate: float) -> Tensor:
    """[G], for graphs of `sizes` nodes."""
    return (sizes.double() * rate).round().long().clamp(min=1)


def sample_walks(graph: Graph, keys: Tensor, *, length: int, window: int, rate: float) -> Walks:
    """Walks from a share `rate` of each graph's nodes, which follow from `keys` [N] alone.

    A step is uniform over the node's outgoing edges, but for those that lead straight back, unless
    there are no others.
    """
    if not 1 <= window <= MAX_WINDOW:
        raise ValueError(f"The window must be from 1 to {MAX_WINDOW}.")
    starts = _starts(graph.sizes, keys, rate)
    walk = cpu.walk if keys.is_cpu and has_kernel() else _walk
    return Walks(*walk(graph, starts, keys[starts], length, window))


def _starts(sizes: Tensor, keys: Tensor, rate: float) -> Tensor:
    if rate == 1:
        return torch.arange(len(keys), device=keys.device)
    owner, position = expand(count_walks(sizes, rate))
    chosen = (offsets(sizes)[owner] + position).to(keys.device, non_blocking=True)
    graph_of_node, _ = expand(sizes.to(keys.device, non_blocking=True), len(keys))
    return (graph_of_node << 31 | below(keys, 2**31)).argsort(stable=True)[chosen]


def _walk(
    graph: Graph, starts: Tensor, keys: Tensor, length: int, window: int
) -> tuple[Tensor, Tensor, Tensor]:
    # Each table ends in an entry for −1, which is no node and no edge.
    size, none = graph.num_nodes + 1, starts.new_full((1,), -1)
    by_sender, receiver = torch.cat([graph.by_sender, none]), torch.cat([graph.receiver, none])
    first_edge, degree = offsets(graph.out_degree), torch.cat([graph.out_degree, 0 * none])
    pairs = (graph.sender * size + graph.receiver)[graph.by_sender]  # ascending

    def find(u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        """Where the edges u → v begin among those by sender, and their number."""
        first = torch.searchsorted(pairs, u * size + v)
        return first, torch.searchsorted(pairs, u * size + v, right=True) - first

    path, steps = [none.expand_as(starts), starts], [none.expand_as(starts)]
    for t in range(1, length):
        previous, node = path[-2:]
        first_back, back = find(node, previous)
        back = back.where(back < degree[node], 0)
        place = first_edge[node] + below(derive(keys, t), degree[node] - back)
        place = place + back * (place >= first_back)
        steps.append(by_sender[place.where(degree[node] > 0, -1)])
        path.append(receiver[steps[-1]])
    nodes = torch.stack(path[1:], dim=1)
    bits = torch.zeros_like(nodes)
    for j in range(1, min(window + 1, length)):
        now, then = nodes[:, j:], nodes[:, :-j]
        bits[:, j:] |= ((now == then) & (now >= 0)).long() << j - 1
        if j > 1:
            bits[:, j:] |= (find(now, then)[1] > 0).long() << window + j - 2
    return nodes, torch.stack(steps, dim=1), bits


def distinct_pairs(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Where each of the K distinct pairs (a_i, b_i) occurs once [K], and which each one is [M].

    The a are from 0 to below 2⁶³ / M.
    """
    if a.is_cpu and has_kernel():
        return cpu.distinct_pairs(a, b)
    pairs, which = (a * len(a) + b.unique(return_inverse=True)[1]).unique(return_inverse=True)
    places = torch.arange(len(a), device=a.device)
    return torch.empty_like(pairs).scatter_(0, which, places), which
