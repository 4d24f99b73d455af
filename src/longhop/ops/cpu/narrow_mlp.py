"""Linear maps and activations of few channels, a block of rows at a time through all the layers.

At such widths a pass over memory, or a call from Python, costs as much as a product.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit, prange
from torch import Tensor

from longhop.ops.cpu import functions
from longhop.ops.cpu.buffers import (
    CACHE_LINE,
    add_to,
    clear,
    columns,
    fetch,
    flat_rows,
    lines_per_step,
    new_matrix,
    padded,
    private_zeros,
    zeros_per_thread,
)
from longhop.ops.cpu.chain import ABSENT, Arrays
from longhop.ops.cpu.linear import HAS_FMA
from longhop.ops.cpu.runtime import Floats, array, inlined, kernel, share, threads, view
from longhop.ops.cpu.simd import LANES, if_less, load, load_whole, splat, store
from longhop.ops.cpu.tile import TILE, tile

_MOST_WEIGHTS = 2**15  # with their gradients they stay in the second cache
_ROWS = 8 * TILE
_NO_BIAS = array(None)
_RELU = functions.CODES["relu"]


def fits(rows: int, weights: Sequence[Tensor], activations: Sequence[str]) -> bool:
    return (
        HAS_FMA
        and rows >= TILE
        and sum(map(Tensor.numel, weights)) <= _MOST_WEIGHTS
        and functions.SLOPE_FOLLOWS_VALUE.issuperset(activations)
    )


def pays_off(x: Tensor, weights: Sequence[Tensor], activations: Sequence[str]) -> bool:
    """On its own, against torch's product, which needs no call into Python."""
    return x.ndim == 2 and x.shape[0] >= 384 and fits(x.shape[0], weights, activations)


class NarrowMLP:
    """A `Step` whose parameters are each layer's weight and bias, which may be None."""

    def __init__(self, activations: Sequence[str]) -> None:
        self.codes = tuple([functions.CODES[name] for name in activations])

    def forward(self, x: Floats, residual: Floats, parameters: Arrays) -> tuple[Floats, Arrays]:
        weights = tuple(parameters[::2])
        biases = tuple([_NO_BIAS if bias is ABSENT else bias for bias in parameters[1::2]])
        states, (rows, width) = [x], x.shape
        for weight, bias in zip(weights, biases, strict=True):
            if weight.shape[1] != width or len(bias) not in (0, len(weight)):
                raise ValueError(f"Cannot map {(rows, width)} by {weight.shape}.")
            states.append(new_matrix(rows, width := len(weight)))
        assert residual is ABSENT or (residual.shape == (rows, width) and not self.codes[-1])
        self.parts = min(threads(), rows // TILE)
        _forward(tuple(states), weights, biases, self.codes, residual, self.parts)
        # Without an activation the result is not read again, and so may be changed in place.
        return states[-1], [*weights, *(states if self.codes[-1] else states[:-1])]

    def backward(
        self, grad: Floats, saved: Arrays, by_x: bool, by_parameters: bool
    ) -> tuple[Floats, Arrays]:
        weights, states = tuple(saved[: len(self.codes)]), tuple(saved[len(self.codes) :])
        grad_x = new_matrix(*states[0].shape) if by_x else ABSENT
        grads = [np.empty(shape, np.float32) for w in weights for shape in (w.shape, len(w))]
        _backward(
            states if self.codes[-1] else (*states, grad), weights, self.codes, grad, grad_x,
            by_parameters, tuple(grads[::2]), tuple(grads[1::2]), self.parts,
        )  # fmt: skip
        return grad_x, grads


@njit
def _extent(weights: Any) -> tuple[int, int]:
    """The most inputs and the most outputs of a layer."""
    inputs = outputs = 0
    for weight in weights:
        inputs, outputs = max(inputs, weight.shape[1]), max(outputs, weight.shape[0])
    return inputs, outputs


@njit
def _forward_panels(weights: Any, biases: Any) -> Floats:
    """For each layer and vector of outputs, a row for each input and then one of the bias."""
    rows = 0
    for weight in weights:
        rows += padded(len(weight)) // LANES * (weight.shape[1] + 1)
    panels, first = np.zeros((rows, LANES), np.float32), 0
    target = panels.ravel()
    for k in range(len(weights)):
        (outputs, depth), source = weights[k].shape, weights[k].ravel()
        for i in range(outputs):
            start = (first + i // LANES * (depth + 1)) * LANES + i % LANES
            for j in range(depth):
                target[np.uint64(start + j * LANES)] = source[np.uint64(i * depth + j)]
            target[start + depth * LANES] = biases[k][i] if len(biases[k]) else 0
        first += padded(outputs) // LANES * (depth + 1)
    return panels


@njit
def _backward_panels(weights: Any) -> Floats:
    """For each layer, from the last, and vector of inputs, a row for each output."""
    rows = 0
    for weight in weights:
        rows += padded(weight.shape[1]) // LANES * len(weight)
    panels, first = np.empty((rows, LANES), np.float32), 0
    for k in range(len(weights) - 1, -1, -1):
        first = _to_panels(weights[k], 0, len(weights[k]), panels, first)
    return panels


@inlined
def _to_panels(x: Floats, top: int, end: int, panels: Floats, first: int) -> int:
    for d in range(0, x.shape[1], LANES):
        for row in range(top, end):
            store(panels, first + row - top, 0, load(x, row, d))
        first += end - top
    return first


@inlined
def _block_end(top: int, stop: int) -> int:
    """The last block takes a rest that is shorter than a tile."""
    return top + _ROWS if top + _ROWS + TILE <= stop else stop


@kernel
def _forward(
    states: Any, weights: Any, biases: Any, codes: Any, residual: Floats, parts: int
) -> None:
    for part in prange(parts):
        panels, own = _forward_panels(weights, biases), share(len(states[0]), part, parts)
        for top in range(own.start, own.stop - TILE + 1, _ROWS):
            end, first = _block_end(top, own.stop), 0
            for k in range(len(codes)):
                adds = len(residual) > 0 and k == len(codes) - 1
                x, y, floor = states[k], states[k + 1], 0 if codes[k] == _RELU else -np.inf
                _map_block(x, panels, first, floor, residual, adds, y, top, end)
                first += padded(y.shape[1]) // LANES * (x.shape[1] + 1)
                if codes[k] > _RELU:
                    _activate(codes[k], flat_rows(y, top, end))


@inlined
def _map_block(
    x: Floats,
    panels: Floats,
    first: int,
    floor: float,
    residual: Floats,
    adds: bool,
    out: Floats,
    top: int,
    end: int,
) -> None:
    depth, width = x.shape[1], out.shape[1]
    lines = lines_per_step(TILE, depth, padded(width) // LANES)
    for start in range(top, end, TILE):
        row = min(start, end - TILE)  # the last tile overlaps the one before it
        for d in range(0, width, LANES):
            fetch(x, row + _ROWS, d // LANES, lines)
            fetch(out, row + _ROWS, d // LANES, TILE * LANES // CACHE_LINE)
            panel = first + d // LANES * (depth + 1)
            at = panel * LANES
            sums = tile(x, row * depth, depth, 1, panels, at, LANES, depth, width - d)
            bias = load_whole(panels, panel + depth, 0)
            for i in range(TILE):
                y = sums[i] + (bias + load(residual, row + i, d) if adds else bias)
                store(out, row + i, d, if_less(y, floor, floor, y))


@inlined
def _activate(code: int, y: Floats) -> None:
    for d in range(0, y.shape[1], LANES):
        store(y, 0, d, functions.activation(code, load(y, 0, d))[0])


@kernel
def _backward(
    states: Any,
    weights: Any,
    codes: Any,
    grad: Floats,
    grad_x: Floats,
    by_parameters: bool,
    by_weight: Any,
    by_bias: Any,
    parts: int,
) -> None:
    layers, (inputs, outputs) = len(codes), _extent(weights)
    sums = np.empty((parts * layers, (outputs + TILE) * padded(inputs) + CACHE_LINE), np.float32)
    totals = zeros_per_thread(parts * layers, 1, outputs, np.float32)
    for part in prange(parts):
        panels, own = _backward_panels(weights), share(len(grad), part, parts)
        # Rows that are a power of two apart would share a few sets of the first cache.
        g = private_zeros(_ROWS + TILE, outputs + (LANES if outputs % 64 == 0 else 0))
        earlier = private_zeros(_ROWS + TILE, inputs)
        x_panels = private_zeros(padded(inputs) // LANES * (_ROWS + TILE), LANES)
        for k in range(layers):
            clear(_sums_of(sums, np.int64(part) * layers + k, weights[k]))
        for top in range(own.start, own.stop - TILE + 1, _ROWS):
            end, first = _block_end(top, own.stop), 0
            for k in range(layers - 1, -1, -1):
                x, y, at = states[k], states[k + 1], np.int64(part) * layers + k
                is_last, width = k == layers - 1, y.shape[1]
                source, row = (grad, top) if is_last else (earlier, 0)
                _through_activation(codes[k], y, top, end, source, row, g, totals[at])
                if by_parameters:
                    _to_panels(x, top, end, x_panels, 0)
                    upcoming = x, grad if is_last else x, y if is_last and codes[k] else x
                    own_sums = _sums_of(sums, at, weights[k])
                    _add_outer_products(g, width, x_panels, end - top, own_sums, upcoming, end)
                target, row = (earlier, 0) if k else (grad_x, top)
                if len(target):
                    _map_back(g, end - top, width, panels, first, x.shape[1], target, row)
                first += padded(x.shape[1]) // LANES * width
    for part in prange(parts if by_parameters else 0):
        for k in range(layers):
            _add_up(sums, totals, k, layers, part, by_weight[k], by_bias[k])


@view
def _sums_of(sums: Floats, at: int, weight: Floats) -> Floats:
    """One thread's gradient of a weight, flat, in whole tiles and vectors."""
    return columns(sums, at, 0, (len(weight) + TILE) * padded(weight.shape[1]))


@inlined
def _through_activation(
    code: int, y: Floats, top: int, end: int, grad: Floats, first: int, g: Floats, totals: Floats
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
        add_to(totals, 0, d, column_total)


@inlined
def _add_outer_products(
    g: Floats, height: int, x_panels: Floats, rows: int, sums: Floats, upcoming: Any, end: int
) -> None:
    """sums += gᵀ x. A tile may read past g's columns, and then adds to rows that are not used."""
    vectors = padded(upcoming[0].shape[1]) // LANES
    steps = (height + TILE - 1) // TILE * vectors
    x_lines = lines_per_step(_ROWS, upcoming[0].shape[1], steps)
    y_lines = lines_per_step(_ROWS, height, steps)
    for top in range(0, height, TILE):
        for vector in range(vectors):
            step = top // TILE * vectors + vector
            fetch(upcoming[0], end, step, x_lines)
            fetch(upcoming[1], end, step, y_lines)
            fetch(upcoming[2], end, step, y_lines)
            at, left = vector * rows * LANES, upcoming[0].shape[1] - vector * LANES
            products = tile(g, top, 1, g.shape[1], x_panels, at, LANES, rows, left)
            for i in range(TILE):
                add_to(sums, 0, ((top + i) * vectors + vector) * LANES, products[i])


@inlined
def _map_back(
    g: Floats, rows: int, depth: int, panels: Floats, first: int, width: int, out: Floats, top: int
) -> None:
    side = g.shape[1]
    for start in range(0, rows, TILE):
        row = min(start, rows - TILE)
        for d in range(0, width, LANES):
            fetch(out, top + row + _ROWS, d // LANES, TILE * LANES // CACHE_LINE)
            panel = first + d // LANES * depth
            sums = tile(g, row * side, side, 1, panels, panel * LANES, LANES, depth, width - d)
            for i in range(TILE):
                store(out, top + row + i, d, sums[i])


@njit
def _add_up(
    sums: Floats, totals: Floats, k: int, layers: int, part: int, weight: Floats, bias: Floats
) -> None:
    for row in share(len(weight), part, len(sums) // layers):
        bias[row] = 0
        for at in range(k, len(sums), layers):
            bias[row] += totals[at, 0, row]
    for at in range(k, len(sums), layers):
        for row in share(len(weight), part, len(sums) // layers):
            for d in range(0, weight.shape[1], LANES):
                total = load_whole(sums, at, row * padded(weight.shape[1]) + d)
                store(weight, row, d, total if at == k else total + load(weight, row, d))
