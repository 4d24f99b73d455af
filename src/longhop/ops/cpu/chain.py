"""Several kernels as one node for autograd. On a small batch a node costs what a kernel does."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from longhop.ops.cpu.buffers import flat_rows, new_matrix, read
from longhop.ops.cpu.runtime import Floats, array, kernel, share, threads
from longhop.ops.cpu.simd import LANES, store

Tensors = Sequence[Tensor | None]
Arrays = Sequence[Floats]  # `ABSENT` stands for None

ABSENT = np.empty((0, 0), np.float32)


class Step(Protocol):
    """residual + f(x, parameters). One instance serves one pass, and keeps no large array."""

    def forward(self, x: Floats, residual: Floats, parameters: Arrays) -> tuple[Floats, Arrays]:
        """The result, and what `backward` needs."""

    def backward(
        self, grad: Floats, saved: Arrays, by_x: bool, by_parameters: bool
    ) -> tuple[Floats, Arrays]:
        """The gradients by x, in a new array, and by the parameters. Either may be unwanted."""


class Link(NamedTuple):
    """A step, and its inputs' places among the chain's tensors followed by the steps' results."""

    step: Step
    x: int
    residual: int | None
    parameters: slice


def run(step: Step, x: Tensor, residual: Tensor | None, *parameters: Tensor | None) -> Tensor:
    link = Link(step, 0, None if residual is None else 1, slice(2, 2 + len(parameters)))
    return Chain.apply([link], x, residual, *parameters)


class Chain(torch.autograd.Function):
    """The last link's result."""

    @staticmethod
    def forward(ctx: Any, links: Sequence[Link], *tensors: Tensor | None) -> Tensor:
        values = [ABSENT if tensor is None else array(tensor) for tensor in tensors]
        wanted, saved = list(ctx.needs_input_grad[1:]), list[Floats]()
        ctx.wanted, ctx.history = wanted, []
        for link in links:
            step, x, residual, parameters = link
            added = ABSENT if residual is None else values[residual]
            out, needed = step.forward(values[x], added, values[parameters])
            by_x, by_parameters = wanted[x], True in wanted[parameters]
            own = slice(len(saved), len(saved) + len(needed))
            ctx.history.append((link, own, by_x, by_parameters))
            saved += needed
            values.append(out)
            wanted.append(by_x or by_parameters or (residual is not None and wanted[residual]))
        # As tensors, so that autograd frees them in time, and notices changes to those it knows.
        result = torch.from_numpy(out)
        known = dict(zip(map(id, values), tensors, strict=False)) | {id(out): result}
        ctx.save_for_backward(
            *[known[id(a)] if id(a) in known else torch.from_numpy(a) for a in saved]
        )
        return result

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, incoming: Tensor) -> tuple[Tensor | None, ...]:
        saved = [ABSENT if tensor is None else array(tensor) for tensor in ctx.saved_tensors]
        wanted = ctx.wanted
        grads: list[Any] = [None] * (len(wanted) - 1) + [last := array(incoming)]
        for (step, x, residual, parameters), own, by_x, by_parameters in reversed(ctx.history):
            grad = grads.pop()
            if residual is not None and wanted[residual]:
                earlier = grads[residual]
                grads[residual] = (
                    grad if earlier is None else _sum(grad, earlier, new_matrix(*grad.shape))
                )
            if by_x or by_parameters:
                grad_x, found = step.backward(grad, saved[own], by_x, by_parameters)
                if by_parameters:
                    grads[parameters] = found
                if by_x:
                    grads[x] = grad_x if grads[x] is None else _sum(grad_x, grads[x], grad_x)
        # Autograd adds in place to a gradient that it takes for unshared, so each has one tensor.
        as_tensors = {id(last): incoming}
        results: list[Tensor | None] = [None]
        for grad, is_wanted in zip(grads, wanted, strict=False):
            if is_wanted and id(grad) not in as_tensors:
                as_tensors[id(grad)] = torch.from_numpy(grad)
            results.append(as_tensors[id(grad)] if is_wanted else None)
        return tuple(results)


def _sum(a: Floats, b: Floats, out: Floats) -> Floats:
    _add(a, b, out, threads())
    return out


@kernel
def _add(a: Floats, b: Floats, out: Floats, parts: int) -> None:
    for part in prange(parts):
        own = share(len(a), part, parts)
        first, second = flat_rows(a, own.start, own.stop), flat_rows(b, own.start, own.stop)
        target = flat_rows(out, own.start, own.stop)
        for d in range(0, target.shape[1], LANES):
            store(target, 0, d, read(first, 0, d) + read(second, 0, d))
