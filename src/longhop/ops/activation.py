"""What follows a convolution: norm, activation, dropout and residual, in one pass."""

from collections.abc import Callable
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from longhop.ops.cpu import activation as cpu
from longhop.ops.cpu import chain
from longhop.ops.cpu.runtime import has_kernel

Activation = Literal["none", "relu", "gelu", "tanh", "sigmoid"]

_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "none": lambda x: x,
    "relu": torch.relu,
    "gelu": F.gelu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
}


def activate(
    x: Tensor,
    activation: Activation = "none",
    *,
    norm: nn.BatchNorm1d | None = None,
    dropout: float = 0.0,
    residual: Tensor | None = None,
) -> Tensor:
    """residual + dropout(activation(norm(x))), each part optional. Shapes: [N, D] → [N, D].

    Fewer than two rows have no variance, so they are normalised by the running statistics.
    """
    has_work = norm is not None or activation != "none" or dropout > 0
    if has_work and has_kernel(x, residual):
        step = cpu.Activate(activation, norm, dropout)
        return chain.run(step, x, residual, *cpu.parameters_of(norm))
    if norm is not None:
        assert norm.momentum is not None
        statistics, from_batch = (norm.running_mean, norm.running_var), norm.training and len(x) > 1
        x = F.batch_norm(
            x, *statistics, norm.weight, norm.bias, from_batch, norm.momentum, norm.eps
        )
    x = F.dropout(_ACTIVATIONS[activation](x), dropout)
    return x if residual is None else residual + x
