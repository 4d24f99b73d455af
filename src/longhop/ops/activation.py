"""What follows a convolution: norm, activation, dropout and residual, in one pass."""

from collections.abc import Callable
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from longhop.ops.cpu import activation as cpu
from longhop.ops.cpu import chain
from longhop.ops.cpu.runtime import has_kernel
from longhop.ops.modes import real_rows_of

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
    if norm is not None and norm.training and (is_real := real_rows_of(x)) is not None:
        x = _normalise_real_rows(x, norm, is_real)
    elif norm is not None:
        assert norm.momentum is not None
        statistics, from_batch = (
            (norm.running_mean, norm.running_var),
            norm.training and x.shape[0] > 1,
        )
        x = F.batch_norm(
            x, *statistics, norm.weight, norm.bias, from_batch, norm.momentum, norm.eps
        )
    x = F.dropout(_ACTIVATIONS[activation](x), dropout)
    return x if residual is None else residual + x


def _normalise_real_rows(x: Tensor, norm: nn.BatchNorm1d, is_real: Tensor) -> Tensor:
    """Batch norm by the statistics of the rows that are not padding, which are at least two."""
    assert norm.running_mean is not None
    assert norm.running_var is not None
    assert norm.momentum is not None
    x, count = x.to(norm.weight.dtype), is_real.sum()
    mean = x.where(is_real, 0).sum(dim=0) / count
    centred = (x - mean).where(is_real, 0)
    variance = centred.square().sum(dim=0) / count
    with torch.no_grad():
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * count / (count - 1), norm.momentum)
    return torch.addcmul(norm.bias, centred, norm.weight * (variance + norm.eps).rsqrt())
