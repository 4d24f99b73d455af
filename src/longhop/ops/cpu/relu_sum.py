"""Σ g_u relu(x_u + e_uv) without a tensor per edge: e_uv is row `row[edge]` of a table."""

import numpy as np
from numba import prange
from torch import Tensor

from longhop.ops.cpu.buffers import (
    add_to,
    new_matrix,
    padded,
    private_zeros,
    read,
    write,
    zeros_per_thread,
)
from longhop.ops.cpu.chain import ABSENT, Arrays
from longhop.ops.cpu.functions import relu
from longhop.ops.cpu.neighbour_sum import Adjacency
from longhop.ops.cpu.runtime import Floats, Indices, array, inlined, kernel, share, threads
from longhop.ops.cpu.simd import LANES, if_less, load, load_whole, splat, store


class ReluSum:
    """A `Step` whose parameters are the table, the gate and the bias. Those two may be None."""

    def __init__(
        self,
        row: Tensor | None,
        root: float,
        incoming: Adjacency,
        outgoing: Adjacency,
        by_sender: Tensor,
    ) -> None:
        self.shares_rows, self.incoming, self.root = row is not None, incoming, float(root)
        self.rows = np.arange(len(by_sender)) if row is None else array(row.long())
        self.reversed = *outgoing, array(by_sender)

    def forward(self, x: Floats, _: Floats, parameters: Arrays) -> tuple[Floats, Arrays]:
        table, gate, bias = parameters
        self.incoming.check(len(x), len(self.rows if self.shares_rows else table))
        assert table.shape[1] == x.shape[1]
        assert gate is ABSENT or gate.shape == x.shape
        assert bias is ABSENT or bias.shape == x.shape[1:]
        out, bias = new_matrix(*x.shape), bias if bias is ABSENT else bias[None]
        _forward(x, table, gate, bias, self.rows, self.root, *self.incoming, out, threads())
        return out, [x, table, gate]

    def backward(self, grad: Floats, saved: Arrays, *_: bool) -> tuple[Floats, Arrays]:
        (x, table, gate), parts = saved, threads()
        grad_x, grad_gate = new_matrix(*x.shape), new_matrix(*gate.shape)
        grad_table, copies = ABSENT, np.empty((0, 0, 0), np.float32)
        if self.shares_rows:  # threads may meet on a row, so each sums into a copy of its own
            parts = max(1, min(parts, len(self.rows) // max(len(table), 1)))  # no more than E rows
            copies = np.zeros((parts, len(table), padded(x.shape[1])), np.float32)
        else:
            grad_table = new_matrix(*table.shape)
        known = x, table, gate, self.rows, self.root, *self.reversed
        totals = _backward(*known, grad, grad_x, grad_gate, grad_table, copies, parts)
        if self.shares_rows:
            grad_table = copies.sum(axis=0)[:, : x.shape[1]]
        return grad_x, [grad_table, grad_gate, totals[: x.shape[1]]]


@kernel
def _forward(
    x: Floats,
    table: Floats,
    gate: Floats,
    bias: Floats,
    rows: Indices,
    root: float,
    offsets: Indices,
    senders: Indices,
    out: Floats,
    parts: int,
) -> None:
    nodes, width = x.shape
    for part in prange(parts):
        total = private_zeros(1, width)
        for v in share(nodes, part, parts):
            for d in range(0, width if len(bias) else 0, LANES):
                store(total, 0, d, load(bias, 0, d))
            for edge in range(offsets[v], offsets[v + 1]):
                u, row = senders[edge], rows[edge]
                for d in range(0, width, LANES):
                    message = relu(load(x, u, d) + read(table, row, d))[0]
                    add_to(total, 0, d, message * load(gate, u, d) if len(gate) else message)
            _finish_row(total, root, x, out, v)


@inlined
def _finish_row(total: Floats, root: float, x: Floats, out: Floats, row: int) -> None:
    """out[row] = total + root · x[row]; `total` is cleared for the next row."""
    for d in range(0, x.shape[1], LANES):
        write(out, row, d, load_whole(total, 0, d) + root * read(x, row, d))
        store(total, 0, d, splat(0))


@kernel
def _backward(
    x: Floats,
    table: Floats,
    gate: Floats,
    rows: Indices,
    root: float,
    offsets: Indices,
    receivers: Indices,
    by_sender: Indices,
    grad: Floats,
    grad_x: Floats,
    grad_gate: Floats,
    grad_table: Floats,
    copies: Floats,
    parts: int,
) -> Floats:
    """Returns the column totals of `grad`."""
    nodes, width = x.shape
    totals = zeros_per_thread(parts, 1, width, np.float32)
    for part in prange(parts):
        copy, own_totals = copies[part] if len(copies) else grad_table, totals[part]
        total, gate_total = private_zeros(1, width), private_zeros(1, width)
        for u in share(nodes, part, parts):
            for position in range(offsets[u], offsets[u + 1]):
                v, row = receivers[position], rows[by_sender[position]]
                for d in range(0, width, LANES):
                    message = read(x, u, d) + read(table, row, d)
                    g = if_less(0, message, load(grad, v, d), 0)
                    if len(gate):
                        add_to(gate_total, 0, d, g * message)
                        g *= load(gate, u, d)
                    add_to(total, 0, d, g)
                    if len(copies):
                        add_to(copy, row, d, g)
                    else:
                        write(grad_table, row, d, g)
            for d in range(0, width, LANES):
                add_to(own_totals, 0, d, load(grad, u, d))
            _finish_row(total, root, grad, grad_x, u)
            if len(gate):
                _finish_row(gate_total, 0.0, grad, grad_gate, u)
    for part in range(1, parts):
        for d in range(width):
            totals[0, 0, d] += totals[part, 0, d]
    return totals[0, 0]
