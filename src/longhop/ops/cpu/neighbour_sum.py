"""The sum over neighbours. Its backward pass is the same sum over the reversed edges."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numba import prange
from torch import Tensor

from longhop.ops.cpu.buffers import add_to, new_matrix, padded, private_zeros, read, write
from longhop.ops.cpu.chain import ABSENT, Arrays
from longhop.ops.cpu.runtime import Floats, Indices, array, inlined, kernel, share, threads
from longhop.ops.cpu.simd import LANES, load, load_whole, splat, store
from longhop.ops.runs import offsets


class Routes(Protocol):
    """Who hears whom."""

    def check(self, nodes: int) -> None:
        """Kernels do not check their indices, so wrong shapes must stop here."""

    def sum_into(self, *arrays: Floats) -> None:
        """Takes x, the padded bias, the three scales, and the two results of `_run`."""


class Adjacency(NamedTuple):
    """Compressed rows: node v's neighbours are neighbours[offsets[v] : offsets[v + 1]]."""

    offsets: Indices
    neighbours: Indices

    @classmethod
    def of(cls, degree: Tensor, neighbours: Tensor) -> Self:
        return cls(array(offsets(degree)), array(neighbours))

    def check(self, nodes: int, edges: int | None = None) -> None:
        expected = len(self.offsets) - 1, len(self.neighbours)
        if nodes != expected[0] or edges not in (None, expected[1]):
            raise ValueError("Expected a row for each of {} nodes and {} edges.".format(*expected))

    def sum_into(self, *arrays: Floats) -> None:
        (_neighbour_sum if arrays[0].shape[1] > LANES else _narrow_sum)(*arrays, *self)


class NeighbourSum:
    """A `Step` whose parameter is the bias, or None. `scales` are as in `Scales`."""

    def __init__(self, incoming: Routes, outgoing: Routes, *scales: Tensor | None) -> None:
        assert not any(scale is not None and scale.requires_grad for scale in scales)
        self.incoming, self.outgoing, self.scales = incoming, outgoing, list(map(array, scales))

    def forward(self, x: Floats, _: Floats, parameters: Arrays) -> tuple[Floats, Arrays]:
        self.incoming.check(len(x))
        assert all(scale.shape in ((0,), x.shape[:1]) for scale in self.scales)
        return _run(x, parameters[0], self.incoming, *self.scales)[0], []

    def backward(self, grad: Floats, _: Arrays, by_x: bool, by_bias: bool) -> tuple[Floats, Arrays]:
        sender, receiver, root = self.scales
        grad_x, totals = _run(grad, ABSENT, self.outgoing, receiver, sender, root)
        return grad_x, [totals.sum(axis=0) if by_bias else ABSENT]


def _run(x: Floats, bias: Floats, routes: Routes, *scales: Floats) -> tuple[Floats, Floats]:
    """The sum, and each thread's column totals of x, which are the bias's gradient."""
    out, totals = new_matrix(*x.shape), np.empty((threads(), x.shape[1]), np.float32)
    start = np.zeros((1, padded(x.shape[1])), np.float32)
    if bias is not ABSENT:
        start[0, : x.shape[1]] = bias
    routes.sum_into(x, start, *scales, out, totals)
    return out, totals


@inlined
def _neighbour(
    neighbours: Indices, sender: Floats, edge: int, end: int, v: int, scale: Any
) -> tuple[int, Any]:
    """An edge's sender and weight; past the node's last edge, the node itself with no weight."""
    if edge >= end:
        return v, np.float32(0)
    u = neighbours[edge]
    return u, scale * sender[u] if len(sender) else scale


@kernel
def _neighbour_sum(
    x: Floats,
    bias: Floats,
    sender: Floats,
    receiver: Floats,
    root: Floats,
    out: Floats,
    totals: Floats,
    offsets: Indices,
    neighbours: Indices,
) -> None:
    nodes, width = x.shape
    for part in prange(len(totals)):
        column_total, earlier = private_zeros(1, width), private_zeros(1, width)
        for v in share(nodes, part, len(totals)):
            own = root[v] if len(root) else np.float32(0)
            received = receiver[v] if len(receiver) else np.float32(1)
            edge, end, start = offsets[v], offsets[v + 1], bias
            while True:  # three edges at a time: for most atoms once, and so without a branch
                u0, w0 = _neighbour(neighbours, sender, edge, end, v, received)
                u1, w1 = _neighbour(neighbours, sender, edge + 1, end, v, received)
                u2, w2 = _neighbour(neighbours, sender, edge + 2, end, v, received)
                edge += 3
                if edge >= end:
                    break
                for d in range(0, width, LANES):
                    total = load_whole(start, 0, d) + w0 * load(x, u0, d)
                    store(earlier, 0, d, total + w1 * load(x, u1, d) + w2 * load(x, u2, d))
                start = earlier
            for d in range(0, width, LANES):
                x_v = read(x, v, d)
                total = load_whole(start, 0, d) + own * x_v + w0 * load(x, u0, d)
                write(out, v, d, total + w1 * load(x, u1, d) + w2 * load(x, u2, d))
                add_to(column_total, 0, d, x_v)
        for d in range(width):
            totals[part, d] = column_total[0, d]


@kernel
def _narrow_sum(
    x: Floats,
    bias: Floats,
    sender: Floats,
    receiver: Floats,
    root: Floats,
    out: Floats,
    totals: Floats,
    offsets: Indices,
    neighbours: Indices,
) -> None:
    """For rows of one vector, whose sum stays in registers."""
    for part in prange(len(totals)):
        column_total = splat(0)
        for v in share(len(x), part, len(totals)):
            total, x_v = splat(0), load(x, v, 0)
            for edge in range(offsets[v], offsets[v + 1]):
                u = neighbours[np.uint64(edge)]
                total += (sender[np.uint64(u)] if len(sender) else np.float32(1)) * load(x, u, 0)
            total = load_whole(bias, 0, 0) + (receiver[v] * total if len(receiver) else total)
            store(out, v, 0, total + root[v] * x_v if len(root) else total)
            column_total += x_v
        store(totals, np.int64(part), 0, column_total)
