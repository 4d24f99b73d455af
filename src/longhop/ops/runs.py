"""Consecutive runs of items, such as each graph's nodes."""

import torch
import torch.nn.functional as F
from torch import Tensor


def offsets(counts: Tensor) -> Tensor:
    """[K + 1]: where each of K consecutive runs starts, and where the last ends."""
    return F.pad(counts.cumsum(0), (1, 0))


def expand(counts: Tensor, total: int | None = None) -> tuple[Tensor, Tensor]:
    """For each item of consecutive runs, its run and its position in that run.

    Given their `total`, it does not wait for the device.
    """
    owner = torch.repeat_interleave(counts, output_size=total)
    return owner, torch.arange(len(owner), device=counts.device) - offsets(counts)[owner]
