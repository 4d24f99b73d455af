"""Batch norm, activation, dropout and residual in one pass."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import prange
from torch import nn

from longhop.ops.cpu import functions
from longhop.ops.cpu.batch_norm import MEAN, SCALE, finish_backward, fit_line, on_line
from longhop.ops.cpu.buffers import add_to, flat_rows, new_matrix, read, write, zeros_per_thread
from longhop.ops.cpu.chain import ABSENT, Arrays, Tensors
from longhop.ops.cpu.dropout import Mask, draw_mask, kept
from longhop.ops.cpu.runtime import Floats, array, inlined, kernel, share, threads
from longhop.ops.cpu.simd import LANES, load_whole


def parameters_of(norm: nn.BatchNorm1d | None) -> Tensors:
    return [] if norm is None else [norm.weight, norm.bias]


class Activate:
    """A `Step` whose parameters are those of the norm."""

    def __init__(self, activation: str, norm: nn.BatchNorm1d | None, dropout: float) -> None:
        self.variant, self.norm = (activation, norm is not None, dropout > 0), norm
        self.mask, self.line = draw_mask(dropout), ABSENT

    def forward(self, x: Floats, residual: Floats, parameters: Arrays) -> tuple[Floats, Arrays]:
        assert residual is ABSENT or residual.shape == x.shape
        parts, norm = threads(), self.norm
        if norm is not None:
            assert x.shape[1] == norm.num_features
            self.from_batch = norm.training and len(x) > 1
            known = *parameters, array(norm.running_mean), array(norm.running_var)
            self.line = fit_line(x, *known, norm.momentum, norm.eps, self.from_batch, parts)
        out, (activation, normalise, drop) = new_matrix(*x.shape), self.variant
        _forward_kernel(*self.variant)(x, self.line, self.mask, residual, out, parts)
        # The next layer keeps the result anyway, so where that gives the slope, x can go.
        is_bare = not (normalise or drop) and residual is ABSENT and activation != "none"
        self.from_value = is_bare and activation in functions.SLOPE_FOLLOWS_VALUE
        if activation == "none" and not normalise:  # dropout alone has no need of either
            return out, []
        return out, [out if self.from_value else x]

    def backward(self, grad: Floats, saved: Arrays, *_: bool) -> tuple[Floats, Arrays]:
        x, grad_x = saved[0] if saved else grad, new_matrix(*grad.shape)
        backward = _backward_kernel(*self.variant, self.from_value)
        sums = backward(x, self.line, self.mask, grad, grad_x, threads())
        if self.norm is None:
            return grad_x, []
        by_parameters = np.empty(x.shape[1], np.float32), np.empty(x.shape[1], np.float32)
        finish_backward(x, self.line, sums, self.from_batch, grad_x, *by_parameters)
        return grad_x, by_parameters


@inlined
def _stretches(rows: int, part: int, parts: int, normalise: bool) -> range:
    """Where each starts. Without a norm all channels are alike, and a part is one long row."""
    own = share(rows, part, parts)
    return range(own.start, own.stop, 1 if normalise else max(len(own), 1))


@cache
def _forward_kernel(name: str, normalise: bool, drop: bool) -> Callable[..., Any]:
    code = functions.CODES[name]

    def forward(
        x: Floats, line: Floats, mask: Mask, residual: Floats, out: Floats, parts: int
    ) -> None:
        rows, width = x.shape
        for part in prange(parts):
            stretches = _stretches(rows, part, parts, normalise)
            for top in stretches:
                end = top + stretches.step
                source, added = flat_rows(x, top, end), flat_rows(residual, top, end)
                target = flat_rows(out, top, end)
                for d in range(0, source.shape[1], LANES):
                    y = read(source, 0, d)
                    y = functions.activation(code, on_line(y, line, d) if normalise else y)[0]
                    if drop:
                        y *= kept(top * width + d, mask)
                    write(target, 0, d, y + read(added, 0, d) if len(residual) else y)

    return kernel(forward, name, normalise, drop)


@cache
def _backward_kernel(
    name: str, normalise: bool, drop: bool, from_value: bool
) -> Callable[..., Any]:
    code = functions.CODES[name]

    def backward(
        x: Floats, line: Floats, mask: Mask, grad: Floats, out: Floats, parts: int
    ) -> Floats:
        rows, width = x.shape
        sums = zeros_per_thread(parts, 2, width, np.float32)
        for part in prange(parts):
            own_sums, stretches = sums[part], _stretches(rows, part, parts, normalise)
            for top in stretches:
                end = top + stretches.step
                source, incoming = flat_rows(x, top, end), flat_rows(grad, top, end)
                target = flat_rows(out, top, end)
                for d in range(0, source.shape[1], LANES):
                    y = read(source, 0, d)
                    z = on_line(y, line, d) if normalise else y
                    if from_value:
                        slope = functions.slope_at_value(code, y)
                    else:
                        slope = functions.activation(code, z)[1]
                    g = read(incoming, 0, d) * slope
                    if drop:
                        g *= kept(top * width + d, mask)
                    if normalise:
                        add_to(own_sums, 0, d, g)
                        add_to(own_sums, 1, d, g * (y - load_whole(line, MEAN, d)))
                        g *= load_whole(line, SCALE, d)
                    write(target, 0, d, g)
        return sums

    return kernel(backward, name, normalise, drop, from_value)
