"""Several kernels as one node for autograd. On a small batch a node costs what a kernel does."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

Tensors = Sequence[Tensor | None]


class Step(Protocol):
    """residual + f(x, parameters). One instance serves one pass, and keeps no large tensor."""

    def forward(
        self, x: Tensor, residual: Tensor | None, parameters: Tensors
    ) -> tuple[Tensor, Tensors]:
        """The result, and what `backward` needs."""

    def backward(
        self, grad: Tensor, saved: Tensors, by_x: bool, by_parameters: bool
    ) -> tuple[Tensor | None, Tensors]:
        """The gradients by x, in a new tensor, and by the parameters. Either may be unwanted."""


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
    def forward(ctx: Any, links: Sequence[Link], *tensors: Any) -> Tensor:
        values, wanted = list(tensors), list(ctx.needs_input_grad[1:])
        saved: list[Tensor | None] = []
        ctx.history = history = []
        for link in links:
            step, x, residual, parameters = link
            added = None if residual is None else values[residual]
            out, needed = step.forward(values[x], added, values[parameters])
            by_x, by_parameters = wanted[x], True in wanted[parameters]
            history.append((link, slice(len(saved), len(saved) + len(needed)), by_x, by_parameters))
            saved += needed
            values.append(out)
            wanted.append(by_x or by_parameters or (residual is not None and wanted[residual]))
        ctx.save_for_backward(*saved)
        ctx.wanted = wanted
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        saved, wanted = ctx.saved_tensors, ctx.wanted
        grads: list[Any] = [None] * (len(wanted) - 1) + [grad]
        for (step, x, residual, parameters), own, by_x, by_parameters in reversed(ctx.history):
            grad = grads.pop()
            if residual is not None and wanted[residual]:
                grads[residual] = grad if grads[residual] is None else grads[residual] + grad
            if by_x or by_parameters:
                grad_x, found = step.backward(grad, saved[own], by_x, by_parameters)
                if by_parameters:
                    grads[parameters] = found
                if by_x:
                    grads[x] = grad_x if grads[x] is None else grad_x.add_(grads[x])
        return None, *[g if needed else None for g, needed in zip(grads, wanted, strict=False)]
