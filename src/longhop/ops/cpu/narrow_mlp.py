"""Linear maps and activations of few channels, a block of rows at a time through all the layers.

At such widths a pass over memory, or a call from Python, costs as much as a product.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from longhop.ops.cpu import functions
from longhop.ops.cpu.buffers import (
    CACHE_LINE,
    add_to,
    flat_rows,
    new_result,
    padded,
    private_zeros,
    zeros_per_thread,
)
from longhop.ops.cpu.linear import HAS_FMA, TILE, fetch, tile
from longhop.ops.cpu.runtime import Floats, array, inlined, kernel, share, threads
from longhop.ops.cpu.simd import LANES, load, load_whole, splat, store

_WIDEST = 64
_ROWS = 16 * TILE


def pays_off(x: Tensor, weights: Sequence[Tensor], activations: Sequence[str]) -> bool:
    return (
        HAS_FMA
        and x.ndim == 2
        and len(x) >= 4 * _ROWS
        and all(w.shape[1] >= TILE and max(w.shape) <= _WIDEST for w in weights)
        and all(name == "none" or name in functions.SLOPE_FOLLOWS_VALUE for name in activations)
    )


class NarrowMLP(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, activations: Sequence[str], *parameters: Any) -> Tensor:
        """`parameters` are each layer's weight and bias, which may be None."""
        weights, biases = tuple(map(array, parameters[::2])), tuple(map(array, parameters[1::2]))
        states = [x.contiguous()]
        for weight, bias in zip(weights, biases, strict=True):
            if weight.shape[1] != states[-1].shape[1] or len(bias) not in (0, len(weight)):
                raise ValueError(f"Cannot map {tuple(states[-1].shape)} by {weight.shape}.")
            states.append(new_result(x.shape[0], len(weight)))
        ctx.codes = codes = tuple(functions.CODES[name] for name in activations)
        _forward(tuple(map(array, states)), weights, biases, codes, threads())
        # Without an activation the result is not read again, and so may be changed in place.
        ctx.save_for_backward(*parameters[::2], *states[:-1], states[-1] if codes[-1] else None)
        return states[-1]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        incoming, layers = array(grad), len(ctx.codes)
        saved = tuple(incoming if tensor is None else array(tensor) for tensor in ctx.saved_tensors)
        weights, states = saved[:layers], saved[layers:]
        grad_x = new_result(*states[0].shape) if ctx.needs_input_grad[0] else None
        by_weight = tuple(np.zeros_like(weight) for weight in weights)
        by_bias = tuple(np.zeros(len(weight), np.float32) for weight in weights)
        results = array(grad_x, 2), by_weight, by_bias
        _backward(states, weights, ctx.codes, incoming, *results, threads())
        grads = (g for pair in zip(by_weight, by_bias, strict=True) for g in pair)
        wanted = zip(grads, ctx.needs_input_grad[2:], strict=True)
        return grad_x, None, *(torch.from_numpy(g) if needed else None for g, needed in wanted)


@njit
def _side(weights: Any) -> int:
    """The width of the working matrices: whole vectors, and no wider, to fit the first cache."""
    widest = 0
    for weight in weights:
        widest = max(widest, weight.shape[0], weight.shape[1])
    return padded(widest)


@njit
def _pack(weights: Any, biases: Any, transpose: bool) -> Floats:
    """[layers, side + 1, side]: each weight, and below it the bias."""
    side = _side(weights)
    maps = np.zeros((len(weights), side + 1, side), np.float32)
    for k in range(len(weights)):
        weight = weights[k]
        for i in range(weight.shape[0]):
            for j in range(weight.shape[1]):
                maps[k, j if transpose else i, i if transpose else j] = weight[i, j]
        for i in range(len(biases[k])):
            maps[k, side, i] = biases[k][i]
    return maps


@njit
def _add_up(sums: Floats, by_weight: Any, by_bias: Any) -> None:
    for k in range(len(sums)):
        weight, bias = by_weight[k % len(by_weight)], by_bias[k % len(by_bias)]
        for i in range(weight.shape[0]):
            bias[i] += sums[k, -1, i]
            for j in range(weight.shape[1]):
                weight[i, j] += sums[k, j, i]


@inlined
def _block(number: int, rows: int) -> tuple[int, int]:
    """Its first row and its end. The last block takes the rest too."""
    top = number * _ROWS
    return top, top + _ROWS if top + 2 * _ROWS <= rows else rows


@kernel
def _forward(states: Any, weights: Any, biases: Any, codes: Any, parts: int) -> None:
    rows, maps = len(states[0]), _pack(weights, biases, True)
    for part in prange(parts):
        for number in share(rows // _ROWS, part, parts):
            top, end = _block(number, rows)
            for k in range(len(codes)):
                _map_block(states[k], maps[k], states[k + 1], top, end)
                if codes[k]:
                    _activate(codes[k], flat_rows(states[k + 1], top, end))


@inlined
def _map_block(x: Floats, matrix: Floats, out: Floats, top: int, end: int) -> None:
    depth, width, side = x.shape[1], out.shape[1], matrix.shape[1]
    flat = flat_rows(x, 0, len(x))[0]
    for first in range(top, end, TILE):
        row = min(first, end - TILE)  # the last tile overlaps the one before it
        fetch(x, row + _ROWS, 0, TILE * depth // CACHE_LINE + 1)
        fetch(out, row + _ROWS, 0, TILE * width // CACHE_LINE + 1)
        for d in range(0, width, LANES):
            sums = tile(flat, row * depth, depth, 1, matrix, d, side, depth)
            bias = load_whole(matrix, side, d)
            for i in range(TILE):
                store(out, row + i, d, sums[i] + bias)


@inlined
def _activate(code: int, flat: Floats) -> None:
    for d in range(0, flat.shape[1], LANES):
        store(flat, 0, d, functions.activation(code, load(flat, 0, d))[0])


@kernel
def _backward(
    states: Any,
    weights: Any,
    codes: Any,
    grad: Floats,
    grad_x: Floats,
    by_weight: Any,
    by_bias: Any,
    parts: int,
) -> None:
    reverse = _pack(weights, by_bias, False)
    rows, side = len(grad), reverse.shape[2]
    sums = zeros_per_thread(parts * len(codes), side, side, np.float32)  # each like a packed map
    for part in prange(parts):
        g, earlier = private_zeros(2 * _ROWS, side), private_zeros(2 * _ROWS, side)
        for number in share(rows // _ROWS, part, parts):
            top, end = _block(number, rows)
            for k in range(len(codes) - 1, -1, -1):
                x, y, total = states[k], states[k + 1], sums[np.int64(part) * len(codes) + k]
                if k == len(codes) - 1:
                    _through_activation(codes[k], y, top, end, grad, top, g, total)
                else:
                    _through_activation(codes[k], y, top, end, earlier, 0, g, total)
                upcoming = grad if k == len(codes) - 1 else x, y if codes[k] else x
                _add_outer_products(x, top, end, g, y.shape[1], total, upcoming)
                if k:
                    _map_back(g, end - top, y.shape[1], reverse[k], x.shape[1], earlier, 0)
                elif len(grad_x):
                    _map_back(g, end - top, y.shape[1], reverse[k], x.shape[1], grad_x, top)
    _add_up(sums, by_weight, by_bias)


@inlined
def _through_activation(
    code: int, y: Floats, top: int, end: int, grad: Floats, first: int, g: Floats, total: Floats
) -> None:
    """g = grad ⊙ slope, whose column totals are the bias's gradient."""
    for d in range(0, y.shape[1], LANES):
        column_total = splat(0)
        for i in range(end - top):
            value = load(grad, first + i, d)
            if code:
                value *= functions.slope_at_value(code, load(y, top + i, d))
            store(g, i, d, value)
            column_total += value
        add_to(total, len(total) - 1, d, column_total)


@inlined
def _add_outer_products(
    x: Floats, top: int, end: int, g: Floats, width: int, total: Floats, upcoming: Any
) -> None:
    height, flat = x.shape[1], flat_rows(x, top, end)[0]
    for first in range(0, height, TILE):
        row = min(first, height - TILE)
        fetch(x, end, first // TILE, TILE * _ROWS // CACHE_LINE)
        for later in upcoming:
            fetch(later, end, first // TILE, _ROWS * width // (CACHE_LINE * (height // TILE)))
        for d in range(0, width, LANES):
            products = tile(flat, row, 1, height, g, d, g.shape[1], end - top)
            for i in range(TILE):
                if row + i >= first:
                    add_to(total, row + i, d, products[i])


@inlined
def _map_back(
    g: Floats, rows: int, depth: int, matrix: Floats, width: int, out: Floats, top: int
) -> None:
    flat, side = flat_rows(g, 0, rows)[0], g.shape[1]
    for first in range(0, rows, TILE):
        row = min(first, rows - TILE)
        fetch(out, top + row + _ROWS, 0, TILE * width // CACHE_LINE + 1)
        for d in range(0, width, LANES):
            sums = tile(flat, row * side, side, 1, matrix, d, side, depth)
            for i in range(TILE):
                store(out, top + row + i, d, sums[i])
