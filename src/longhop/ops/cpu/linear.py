"""The three products of a linear map with many rows and a weight that fits in the cache.

On this shape MKL, torch's default, reaches as little as half of an AMD processor's peak, and oneDNN
is slow on the weight's gradient and compiles anew for each batch size. Here all three products use
one tile of 6 × LANES sums held in registers, and fetch the next rows while they multiply.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from longhop.ops.cpu.buffers import (
    add_to,
    fetch,
    lines_per_step,
    new_result,
    padded,
    private_zeros,
    zeros_per_thread,
)
from longhop.ops.cpu.rows import ScatterSum
from longhop.ops.cpu.runtime import Floats, Indices, array, inlined, kernel, share, threads
from longhop.ops.cpu.simd import FEATURES, LANES, load, load_whole, splat, store
from longhop.ops.cpu.tile import TILE, tile

_ROWS = 4 * TILE  # that share one pass over the weight
_DEPTH = 96  # rows summed into a tile of the weight's gradient while it is in registers
_STRIP = LANES // TILE * TILE  # the columns of one vector that make whole tiles
_NO_BIAS, _NO_INDEX = array(None, dimensions=2), np.empty(0, np.int64)
HAS_FMA = bool(FEATURES.get("avx2") and FEATURES.get("fma"))


def pays_off(x: Tensor, weight: Tensor) -> bool:
    many_rows = x.ndim == 2 and len(x) >= 512 and len(x) * weight.numel() >= 2**23
    return HAS_FMA and many_rows and weight.numel() <= 2**19


class Linear(torch.autograd.Function):
    """x Wᵀ + b. With an index [N], the bias is a table [T, D'] and row i gets its row index_i."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, index: Tensor | None
    ) -> Tensor:
        if x.shape[1] != weight.shape[1] or (bias is not None and bias.shape[-1] != len(weight)):
            raise ValueError(f"Cannot map {tuple(x.shape)} by a weight of {tuple(weight.shape)}.")
        x = x.contiguous()
        ctx.save_for_backward(x, weight, bias, index)
        start = _NO_BIAS if bias is None else array(bias).reshape(-1, len(weight))
        rows = _NO_INDEX if index is None else array(index.long())
        out, matrix = new_result(len(x), len(weight)), np.ascontiguousarray(array(weight).T)
        _multiply(array(x), matrix, start, rows, out.numpy(), threads())
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias, index = ctx.saved_tensors
        incoming, parts = array(grad), threads()
        grad_x = grad_weight = grad_bias = None
        if ctx.needs_input_grad[0]:
            grad_x = new_result(*x.shape)
            _multiply(incoming, array(weight), _NO_BIAS, _NO_INDEX, grad_x.numpy(), parts)
        if any(ctx.needs_input_grad[1:]):
            grad_weight, grad_bias = new_result(*weight.shape), new_result(len(weight))
            _sum_outer_products(incoming, array(x), grad_weight.numpy(), grad_bias.numpy(), parts)
            if index is not None:
                grad_bias = ScatterSum.apply(grad, index, len(bias))
        return grad_x, grad_weight, None if bias is None else grad_bias, None


@kernel
def _multiply(
    x: Floats, matrix: Floats, bias: Floats, index: Indices, out: Floats, parts: int
) -> None:
    (rows, depth), width, flat = x.shape, out.shape[1], x.ravel()
    steps = padded(width) // LANES * (_ROWS // TILE)
    x_lines, out_lines = lines_per_step(_ROWS, depth, steps), lines_per_step(_ROWS, width, steps)
    for part in prange(parts):
        panels = private_zeros(padded(width) // LANES * depth, LANES)
        for d in range(0, width, LANES):
            for k in range(depth):
                store(panels, d // LANES * depth + k, 0, load(matrix, k, d))
        for block in share((rows + _ROWS - 1) // _ROWS, part, parts):
            top, step = block * _ROWS, 0
            for d in range(0, width, LANES):
                for first in range(top, min(top + _ROWS, rows), TILE):
                    fetch(x, top + _ROWS, step, x_lines)
                    fetch(out, top + _ROWS, step, out_lines)
                    step += 1
                    row = min(first, rows - TILE)  # the last tile overlaps the one before it
                    sums = tile(
                        flat, row * depth, depth, 1, panels, d * depth, LANES, depth, width - d
                    )
                    for i in range(TILE):
                        total = sums[i]
                        if len(bias):
                            total += load(bias, index[row + i] if len(index) else 0, d)
                        store(out, row + i, d, total)


@kernel
def _sum_outer_products(
    a: Floats, b: Floats, out: Floats, column_totals: Floats, parts: int
) -> None:
    """aᵀ b, and the column totals of a."""
    (rows, height), width = a.shape, b.shape[1]
    steps = padded(width) // LANES * ((height + TILE - 1) // TILE)
    a_lines, b_lines = lines_per_step(_DEPTH, height, steps), lines_per_step(_DEPTH, width, steps)
    sums = zeros_per_thread(parts, height + TILE, width, np.float32)
    totals = zeros_per_thread(parts, height // _STRIP + 1, LANES, np.float32)  # a row per strip
    for part in prange(parts):
        own_sums, own_totals = sums[part], totals[part]
        strip, panels = (
            private_zeros(_DEPTH, LANES),
            private_zeros(padded(width) // LANES * _DEPTH, LANES),
        )
        flat = strip.ravel()
        for block in share((rows + _DEPTH - 1) // _DEPTH, part, parts):
            top, step = block * _DEPTH, 0
            depth = min(_DEPTH, rows - top)
            for d in range(0, width, LANES):
                for k in range(depth):
                    store(panels, d // LANES * _DEPTH + k, 0, load(b, top + k, d))
            for left in range(0, height, _STRIP):
                total = splat(0)
                for k in range(depth):
                    values = load(a, top + k, left)
                    store(strip, k, 0, values)
                    total += values
                add_to(own_totals, left // _STRIP, 0, total)
                for d in range(0, width, LANES):
                    for row in range(left, min(left + _STRIP, height), TILE):
                        fetch(a, top + _DEPTH, step, a_lines)
                        fetch(b, top + _DEPTH, step, b_lines)
                        step += 1
                        products = tile(
                            flat, row - left, 1, LANES, panels, d * _DEPTH, LANES, depth, width - d
                        )
                        for i in range(TILE):
                            add_to(own_sums, row + i, d, products[i])
    for row in prange(height):
        _add_up(sums, totals, np.int64(row), out, column_totals)


@inlined
def _add_up(sums: Floats, totals: Floats, row: int, out: Floats, column_totals: Floats) -> None:
    column_totals[row] = 0
    for part in range(len(sums)):
        column_totals[row] += totals[part, row // _STRIP, row % _STRIP]
    for d in range(0, out.shape[1], LANES):
        total = splat(0)
        for part in range(len(sums)):
            total += load_whole(sums[part], row, d)
        store(out, row, d, total)
