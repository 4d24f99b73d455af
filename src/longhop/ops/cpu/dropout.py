"""Dropout hashes each element's position, so a backward pass can redraw the mask."""

import torch

from longhop.ops.cpu.runtime import inlined
from longhop.ops.cpu.simd import Vector, if_less, noise

Mask = tuple[int, int, float, float]  # two keys, the noise below which to drop, 1 / (1 − rate)


def draw_mask(rate: float) -> Mask:
    first, second = torch.randint(2**32, (2,)).tolist() if rate else (0, 0)
    return first, second, (rate - 0.5) * 2.0**32, 1 / (1 - rate)


@inlined
def kept(position: int, mask: Mask) -> Vector:
    """The factors of the elements from `position` on."""
    return if_less(noise(position, mask[0], mask[1]), mask[2], 0, mask[3])
