"""The mean, minimum, maximum and standard deviation of each node's messages, in one pass.

The result [4 N, D] has a row for each node and statistic.
"""

from typing import Any

import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from longhop.ops.cpu.buffers import new_result, read, write
from longhop.ops.cpu.neighbour_sum import Adjacency
from longhop.ops.cpu.runtime import Floats, Indices, array, kernel, share, threads
from longhop.ops.cpu.simd import LANES, if_less, load, splat, square_root

MEAN, MIN, MAX, STD = range(4)


class Summary(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, messages: Tensor, least_variance: float, incoming: Adjacency) -> Tensor:
        nodes, ctx.offsets = len(incoming.offsets) - 1, incoming.offsets
        incoming.check(nodes, len(messages))
        out = new_result(nodes, 4, messages.shape[1])
        _forward(array(messages), least_variance, ctx.offsets, _rows(out), threads())
        ctx.save_for_backward(messages, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        messages, out = ctx.saved_tensors
        result = new_result(*messages.shape)
        _backward(array(messages), ctx.offsets, _rows(out), _rows(grad), result.numpy(), threads())
        return result, None, None


def _rows(x: Tensor) -> Floats:
    return array(x).reshape(-1, x.shape[2])


@kernel
def _forward(
    messages: Floats, least_variance: float, offsets: Indices, out: Floats, parts: int
) -> None:
    for part in prange(parts):
        for v in share(len(offsets) - 1, part, parts):
            first, end = offsets[v], offsets[v + 1]
            for d in range(0, out.shape[1], LANES):
                total = squares = splat(0)
                low = high = load(messages, first, d) if first < end else splat(0)
                for edge in range(first, end):
                    x = read(messages, edge, d)
                    total += x
                    low, high = if_less(x, low, x, low), if_less(high, x, x, high)
                mean = total / max(end - first, 1)
                for edge in range(first, end):
                    deviation = load(messages, edge, d) - mean
                    squares += deviation * deviation
                variance = squares / max(end - first, 1)
                write(out, 4 * v + MEAN, d, mean)
                write(out, 4 * v + MIN, d, low)
                write(out, 4 * v + MAX, d, high)
                write(
                    out, 4 * v + STD, d, square_root(if_less(least_variance, variance, variance, 0))
                )


@kernel
def _backward(
    messages: Floats, offsets: Indices, out: Floats, grad: Floats, result: Floats, parts: int
) -> None:
    """Messages that tie for an extreme share its gradient, as in torch."""
    for part in prange(parts):
        for v in share(len(offsets) - 1, part, parts):
            first, end = offsets[v], offsets[v + 1]
            for d in range(0, out.shape[1], LANES):
                mean, std = read(out, 4 * v + MEAN, d), read(out, 4 * v + STD, d)
                low, high = read(out, 4 * v + MIN, d), read(out, 4 * v + MAX, d)
                lows = highs = splat(0)
                for edge in range(first, end):
                    x = read(messages, edge, d)
                    lows += if_less(low, x, 0, 1)
                    highs += if_less(x, high, 0, 1)
                by_mean = read(grad, 4 * v + MEAN, d) / max(end - first, 1)
                by_std = if_less(0, std, read(grad, 4 * v + STD, d) / (std * (end - first)), 0)
                by_low, by_high = (
                    read(grad, 4 * v + MIN, d) / lows,
                    read(grad, 4 * v + MAX, d) / highs,
                )
                for edge in range(first, end):
                    x = load(messages, edge, d)
                    extremes = if_less(low, x, 0, by_low) + if_less(x, high, 0, by_high)
                    write(result, edge, d, by_mean + by_std * (x - mean) + extremes)
