"""The sum over neighbours through a filter's gates, with no product of the two in memory.

A row's last vector overlaps the one before it.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from longhop.ops.cpu.buffers import new_result, read, write
from longhop.ops.cpu.neighbour_sum import Adjacency
from longhop.ops.cpu.runtime import Floats, Indices, array, inlined, kernel, share, threads
from longhop.ops.cpu.simd import LANES, Vector, load, splat


class FilteredSum(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        gate: Tensor,
        incoming: Adjacency,
        outgoing: Adjacency,
        *scales: Tensor | None,
    ) -> Tensor:
        incoming.check(len(x))
        assert gate.shape == x.shape
        assert all(s is None or (s.shape == (len(x),) and not s.requires_grad) for s in scales)
        sender, receiver, root, loop = map(array, scales)
        ctx.save_for_backward(x, gate)
        ctx.reversed = *outgoing, receiver, sender, root, loop
        out, structure = new_result(*x.shape), (*incoming, sender, receiver, root, loop)
        _forward(array(x), array(gate), *structure, out.numpy(), threads())
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, gate = map(array, ctx.saved_tensors)
        grad_x, grad_gate = new_result(*x.shape), new_result(*x.shape)
        _backward(x, gate, array(grad), *ctx.reversed, grad_x.numpy(), grad_gate.numpy(), threads())
        return grad_x, grad_gate, *[None] * 6


@inlined
def _sent(x: Floats, gate: Floats | None, u: int, d: int) -> Vector:
    row = load(x, u, d)
    return row if gate is None else row * load(gate, u, d)


@inlined
def _columns(start: int, width: int) -> tuple[int, int]:
    last = max(width - LANES, 0)
    return min(start, last), min(start + LANES, last)


@inlined
def _received(
    x: Floats, gate: Floats | None, structure: Any, v: int, d: int, next_d: int
) -> tuple[Vector, Vector]:
    """Two vectors of v's messages, because a pass over its edges costs more than one does."""
    offsets, neighbours, sender, receiver, loop = structure
    first, second = splat(0), splat(0)
    for edge in range(offsets[v], offsets[v + 1]):
        u = neighbours[np.uint64(edge)]
        weight = sender[np.uint64(u)] if len(sender) else np.float32(1)
        first += weight * _sent(x, gate, u, d)
        if next_d > d:
            second += weight * _sent(x, gate, u, next_d)
    if len(receiver):
        first, second = receiver[v] * first, receiver[v] * second
    if len(loop):
        first += loop[v] * _sent(x, gate, v, d)
        second += loop[v] * _sent(x, gate, v, next_d)
    return first, second


@kernel
def _forward(
    x: Floats,
    gate: Floats,
    offsets: Indices,
    senders: Indices,
    sender: Floats,
    receiver: Floats,
    root: Floats,
    loop: Floats,
    out: Floats,
    parts: int,
) -> None:
    nodes, width = x.shape
    for part in prange(parts):
        structure = offsets, senders, sender, receiver, loop
        for v in share(nodes, part, parts):
            own = root[v] if len(root) else np.float32(0)
            for start in range(0, width, 2 * LANES):
                d, next_d = _columns(start, width)
                first, second = _received(x, gate, structure, v, d, next_d)
                write(out, v, d, first + own * read(x, v, d))
                if next_d > d:
                    write(out, v, next_d, second + own * read(x, v, next_d))


@inlined
def _pass_back(matrices: Any, own: np.float32, to_message: Vector, u: int, d: int) -> None:
    x, gate, grad, grad_x, grad_gate = matrices
    write(grad_x, u, d, to_message * read(gate, u, d) + own * read(grad, u, d))
    write(grad_gate, u, d, to_message * read(x, u, d))


@kernel
def _backward(
    x: Floats,
    gate: Floats,
    grad: Floats,
    offsets: Indices,
    receivers: Indices,
    receiver: Floats,
    sender: Floats,
    root: Floats,
    loop: Floats,
    grad_x: Floats,
    grad_gate: Floats,
    parts: int,
) -> None:
    nodes, width = x.shape
    for part in prange(parts):
        structure = offsets, receivers, receiver, sender, loop
        matrices = x, gate, grad, grad_x, grad_gate
        for u in share(nodes, part, parts):
            own = root[u] if len(root) else np.float32(0)
            for start in range(0, width, 2 * LANES):
                d, next_d = _columns(start, width)
                first, second = _received(grad, None, structure, u, d, next_d)
                _pass_back(matrices, own, first, u, d)
                if next_d > d:
                    _pass_back(matrices, own, second, u, next_d)
