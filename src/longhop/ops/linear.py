"""The dense map, which is most of a training step."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from longhop.ops.activation import Activation, activate
from longhop.ops.cpu import chain, narrow_mlp
from longhop.ops.cpu import linear as cpu
from longhop.ops.cpu.runtime import has_kernel
from longhop.ops.rows import factors_of, gather

Layer = tuple[Tensor, Tensor | None, Activation]


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x Wᵀ + b. Shapes: x [N, D], weight [D', D], bias [D'] → [N, D']."""
    if not has_kernel(x, weight):
        return F.linear(x, weight, bias)
    if factors := factors_of(x):
        table, index, rest = factors
        columns = table.shape[1]
        table, weight = linear(table, weight[:, :columns], bias), weight[:, columns:]
        if rest is None:
            return gather(table, index)
        if cpu.pays_off(rest, weight):
            return cpu.Linear.apply(rest, weight, table, index)
        return gather(table, index) + F.linear(rest, weight)
    if narrow_mlp.pays_off(x, [weight], ["none"]):
        return chain.run(narrow_mlp.NarrowMLP(["none"]), x, None, weight, bias)
    if cpu.pays_off(x, weight) and not torch.is_autocast_enabled("cpu"):
        return cpu.Linear.apply(x, weight, bias, None)
    return F.linear(x, weight, bias).float()  # under autocast too, for the kernels that follow


def mlp(x: Tensor, layers: Sequence[Layer]) -> Tensor:
    """x ← activation(x Wᵀ + b) for each (W, b, activation) in turn. Shapes: [N, D] → [N, D']."""
    weights, _, activations = zip(*layers, strict=True)
    if has_kernel(x, *weights) and narrow_mlp.pays_off(x, weights, activations):
        parameters = (parameter for layer in layers for parameter in layer[:2])
        return chain.run(narrow_mlp.NarrowMLP(activations), x, None, *parameters)
    for weight, bias, activation in layers:
        x = activate(linear(x, weight, bias), activation)
    return x
