"""How ops are run for the time being: without the CPU kernels, on a padded batch, or compiled."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor


class NeedsOwnShapeError(Exception):
    """A step does something that depends on the batch's own sizes, and so cannot be padded."""


@dataclass
class _Mode:
    has_kernels: bool = True
    real_rows: Sequence[Tensor] = ()
    compiles: bool = False


mode = _Mode()


@contextmanager
def plainly(real_rows: Sequence[Tensor] = (), compiles: bool = False) -> Iterator[None]:
    """Take each op's plain definition, as a GPU does.

    A padded batch has masks [R, 1] of its `real_rows`: nodes, edges and graphs. Their lengths
    differ, so a norm finds its mask by the number of rows, and no model has to pass it on.
    """
    before = vars(mode).copy()
    mode.has_kernels, mode.real_rows, mode.compiles = False, tuple(real_rows), compiles
    try:
        yield
    finally:
        vars(mode).update(before)


def real_rows_of(x: Tensor) -> Tensor | None:
    """[R, 1], if the batch is padded."""
    for mask in mode.real_rows:
        if mask.shape[0] == x.shape[0]:
            return mask
    if mode.real_rows:
        raise NeedsOwnShapeError("a batch norm of rows that are not nodes, edges or graphs")
    return None


def without_padding(x: Tensor) -> Tensor:
    """Zero in the padding's rows, where an overflow would reach the gradients as 0 · ∞."""
    return x if (is_real := real_rows_of(x)) is None else x.where(is_real, 0)


def maybe_compiled[Function: Callable[..., Any]](function: Function) -> Function:
    return _compiled(function) if mode.compiles else function


@cache
def _compiled(function: Callable[..., Any]) -> Any:
    """For any number of rows, so that one compilation serves every shape."""
    return torch.compile(function, dynamic=True, fullgraph=True)
