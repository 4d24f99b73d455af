"""The mean, minimum, maximum and standard deviation of each node's messages, in one pass.

Node v's messages are x_r + shift_v over its rows r: its senders, or else its edges. The result
[4 N, D] has a row for each node and statistic.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from longhop.ops.cpu.buffers import as_rows, new_matrix, new_result, read, write
from longhop.ops.cpu.neighbour_sum import Adjacency
from longhop.ops.cpu.runtime import Floats, Indices, array, kernel, share, threads
from longhop.ops.cpu.simd import LANES, if_less, load, splat, square_root

MEAN, MIN, MAX, STD = range(4)


def edges_as_rows(incoming: Adjacency, receiver: Tensor) -> tuple[Adjacency, Adjacency]:
    """Each node's edges, and each edge's one receiver."""
    edges = np.arange(len(receiver) + 1)
    return Adjacency(incoming.offsets, edges[:-1]), Adjacency(edges, array(receiver))


class Summary(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        shift: Tensor | None,
        least_variance: float,
        rows: Adjacency,
        receivers: Adjacency,
    ) -> Tensor:
        nodes, ctx.structure = len(rows.offsets) - 1, (rows, receivers)
        receivers.check(len(x))
        if shift is not None and shift.shape != (nodes, x.shape[1]):
            raise ValueError(f"Expected a row of {x.shape[1]} for each of {nodes} nodes.")
        out = new_result(nodes, 4, x.shape[1])
        _forward(array(x), array(shift, 2), least_variance, *rows, as_rows(out), threads())
        ctx.save_for_backward(x, shift, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, shift, out), (rows, receivers) = ctx.saved_tensors, ctx.structure
        nodes, _, width = out.shape
        known, slopes = (array(x), array(shift, 2), as_rows(out)), new_matrix(4 * nodes, width)
        by_x, by_shift = new_result(*x.shape), new_result(nodes, width)
        _slopes(*known, as_rows(grad), *rows, slopes, by_shift.numpy(), threads())
        _collect(*known, slopes, *receivers, by_x.numpy(), threads())
        return by_x, None if shift is None else by_shift, None, None, None


@kernel
def _forward(
    x: Floats,
    shift: Floats,
    least_variance: float,
    offsets: Indices,
    rows: Indices,
    out: Floats,
    parts: int,
) -> None:
    for part in prange(parts):
        for v in share(len(offsets) - 1, part, parts):
            first, end = offsets[v], offsets[v + 1]
            for d in range(0, out.shape[1], LANES):
                total = squares = splat(0)
                own = read(shift, v, d) if len(shift) else splat(0)
                low = high = load(x, rows[first], d) + own if first < end else splat(0)
                for edge in range(first, end):
                    m = read(x, rows[edge], d) + own
                    total += m
                    low, high = if_less(m, low, m, low), if_less(high, m, m, high)
                mean = total / max(end - first, 1)
                for edge in range(first, end):
                    deviation = load(x, rows[edge], d) + own - mean
                    squares += deviation * deviation
                variance = squares / max(end - first, 1)
                write(out, 4 * v + MEAN, d, mean)
                write(out, 4 * v + MIN, d, low)
                write(out, 4 * v + MAX, d, high)
                write(
                    out, 4 * v + STD, d, square_root(if_less(least_variance, variance, variance, 0))
                )


@kernel
def _slopes(
    x: Floats,
    shift: Floats,
    out: Floats,
    grad: Floats,
    offsets: Indices,
    rows: Indices,
    slopes: Floats,
    by_shift: Floats,
    parts: int,
) -> None:
    """Each statistic's gradient for one message. Ties share an extreme's, as in torch."""
    for part in prange(parts):
        for v in share(len(offsets) - 1, part, parts):
            first, end = offsets[v], offsets[v + 1]
            for d in range(0, out.shape[1], LANES):
                low, high = read(out, 4 * v + MIN, d), read(out, 4 * v + MAX, d)
                own = read(shift, v, d) if len(shift) else splat(0)
                lows = highs = splat(0)
                for edge in range(first, end):
                    m = read(x, rows[edge], d) + own
                    lows += if_less(low, m, 0, 1)
                    highs += if_less(m, high, 0, 1)
                by_mean, by_std = read(grad, 4 * v + MEAN, d), read(grad, 4 * v + STD, d)
                by_low, by_high = read(grad, 4 * v + MIN, d), read(grad, 4 * v + MAX, d)
                std = read(out, 4 * v + STD, d)
                write(slopes, 4 * v + MEAN, d, by_mean / max(end - first, 1))
                write(slopes, 4 * v + MIN, d, by_low / lows)
                write(slopes, 4 * v + MAX, d, by_high / highs)
                write(slopes, 4 * v + STD, d, if_less(0, std, by_std / (std * (end - first)), 0))
                write(by_shift, v, d, by_mean + by_low + by_high if first < end else splat(0))


@kernel
def _collect(
    x: Floats,
    shift: Floats,
    out: Floats,
    slopes: Floats,
    offsets: Indices,
    receivers: Indices,
    by_x: Floats,
    parts: int,
) -> None:
    for part in prange(parts):
        for row in share(len(x), part, parts):
            for d in range(0, x.shape[1], LANES):
                sent, total = read(x, row, d), splat(0)
                for edge in range(offsets[row], offsets[row + 1]):
                    v = receivers[edge]
                    m, top = sent + load(shift, v, d) if len(shift) else sent, 4 * v
                    total += load(slopes, top + MEAN, d)
                    total += load(slopes, top + STD, d) * (m - load(out, top + MEAN, d))
                    total += if_less(load(out, top + MIN, d), m, 0, load(slopes, top + MIN, d))
                    total += if_less(m, load(out, top + MAX, d), 0, load(slopes, top + MAX, d))
                write(by_x, row, d, total)
