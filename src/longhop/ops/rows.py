"""Moving rows by index: gathers, their adjoint sums, and table look-ups."""

from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from longhop.ops.cpu import rows as cpu
from longhop.ops.cpu.runtime import has_kernel


def gather(x: Tensor, index: Tensor) -> Tensor:
    """out_i = x_{index_i}. Shapes: x [R, D], index [M] → [M, D]."""
    if has_kernel(x):
        return cpu.Gather.apply(x, index)
    return x.index_select(0, index)


def scatter_sum(x: Tensor, index: Tensor, size: int) -> Tensor:
    """out_r = Σ x_i over index_i = r. Shapes: x [M, D], index [M] → [size, D]."""
    if has_kernel(x):
        return cpu.ScatterSum.apply(x, index, size)
    # Half precision stops counting at a few hundred terms.
    x = x.to(torch.promote_types(x.dtype, torch.float32))
    return x.new_zeros(size, x.shape[1]).index_add(0, index, x)


def scatter_max(x: Tensor, index: Tensor, size: int) -> Tensor:
    """out_r = max x_i over index_i = r, or −∞. Shapes: x [M, D], index [M] → [size, D]."""
    lowest = x.new_full((size, x.shape[1]), -torch.inf)
    return lowest.scatter_reduce(0, index[:, None].expand_as(x), x, "amax")


class Factors(NamedTuple):
    """x = [table[index], rest]. Shapes: table [T, C], index [N], rest [N, D − C]."""

    table: Tensor
    index: Tensor  # type: ignore[assignment]
    rest: Tensor | None


def lookup(table: Tensor, index: Tensor, rest: Tensor | None = None) -> Tensor:
    """[table[index], rest], as an ordinary tensor that remembers its factors.

    A batch has thousands of atoms and bonds but few kinds of them, so `linear` and
    `Graph.sum_relu_messages` work on the table instead. Gradients then reach the factors without
    passing through the result: to differentiate by the result itself, detach or clone it first.
    """
    x = gather(table, index)
    if rest is not None:
        x = torch.cat([x, rest], dim=1)
    if has_kernel(x) and not x.is_inference() and 4 * len(table) <= len(index):
        x.__dict__["factors"] = Factors(table, index, rest), x._version
    return x


def factors_of(x: Tensor) -> Factors | None:
    """The factors of a result of `lookup` that has not been changed in place."""
    factors, version = x.__dict__.get("factors", (None, None))
    return factors if factors is not None and version == x._version else None


def constant(values: tuple[float, ...], like: Tensor) -> Tensor:
    """Copied to the device once, as a copy in each step would wait for it."""
    return _constant(tuple(values), like.dtype, like.device)


@lru_cache(maxsize=64)
def _constant(values: tuple[float, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return torch.tensor(values, dtype=dtype, device=device)
