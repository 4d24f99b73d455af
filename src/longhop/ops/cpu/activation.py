"""Batch norm, activation, dropout and residual in one pass."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from longhop.ops.cpu import functions
from longhop.ops.cpu.batch_norm import MEAN, SCALE, finish_backward, fit_line, on_line
from longhop.ops.cpu.buffers import add_to, flat_rows, new_result, read, write, zeros_per_thread
from longhop.ops.cpu.dropout import Mask, draw_mask, kept
from longhop.ops.cpu.runtime import Floats, array, inlined, kernel, share, threads
from longhop.ops.cpu.simd import LANES, load_whole

_NO_LINE = array(None, dimensions=2)


class Activate(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor | None,
        bias: Tensor | None,
        residual: Tensor | None,
        norm: nn.BatchNorm1d | None,
        from_batch: bool,
        activation: str,
        dropout: float,
    ) -> Tensor:
        assert residual is None or residual.shape == x.shape
        values, parts, line = array(x), threads(), _NO_LINE
        if norm is not None:
            assert x.shape[1] == norm.num_features
            parameters = map(array, (weight, bias, norm.running_mean, norm.running_var))
            line = fit_line(values, *parameters, norm.momentum, norm.eps, from_batch, parts)
        variant, mask = (activation, norm is not None, dropout > 0), draw_mask(dropout)
        out = new_result(*x.shape)
        # The next layer keeps the result anyway, so where that gives the slope, x can go.
        is_bare = norm is None and dropout == 0 and residual is None
        from_value = is_bare and activation in functions.SLOPE_FOLLOWS_VALUE
        ctx.constants = (*variant, from_value), line, mask, from_batch
        if norm is not None or activation != "none":  # dropout alone has no need of either
            ctx.save_for_backward(out if from_value else x)
        _forward_kernel(*variant)(values, line, mask, array(residual, 2), out.numpy(), parts)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        variant, line, mask, from_batch = ctx.constants
        incoming, saved = array(grad), ctx.saved_tensors
        x = array(saved[0]) if saved else incoming
        grad_x, grad_weight, grad_bias = new_result(*x.shape), None, None
        sums = _backward_kernel(*variant)(x, line, mask, incoming, grad_x.numpy(), threads())
        if line is not _NO_LINE:
            grad_weight, grad_bias = new_result(x.shape[1]), new_result(x.shape[1])
            results = grad_x.numpy(), grad_weight.numpy(), grad_bias.numpy()
            finish_backward(x, line, sums, from_batch, *results)
        grad_residual = grad if ctx.needs_input_grad[3] else None
        return grad_x, grad_weight, grad_bias, grad_residual, None, None, None, None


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
