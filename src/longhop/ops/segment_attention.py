"""Attention within the graphs of a padded batch, in launches that do not depend on their sizes."""

import torch
import torch.nn.functional as F
from torch import Tensor

from longhop.ops.pattern import Segments


def segment_attention(x: Tensor, segments: Segments, scale: float, dropout: float) -> Tensor:
    """Zero in the padding. Shapes: x [N, 3, H, C], which holds q, k and v → [N, H, C]."""
    is_real = segments.is_real[:, :, None]
    # The kernel leaves the padding's rows unwritten, in its result and in its gradients.
    x = x.where(is_real[..., None], 0)
    # Its two passes would also drop different weights: they offset their random numbers unlike.
    attend = of_variable_length if x.is_cuda and not dropout else _at_full_length
    return attend(x, segments, scale, dropout).where(is_real, 0)


def of_variable_length(x: Tensor, segments: Segments, scale: float, dropout: float) -> Tensor:
    """The kernel behind nested tensors. `torch.nn.attention.varlen` has no float32."""
    starts, longest = segments.offsets.int(), segments.longest
    q, k, v = x[None].unbind(dim=2)
    q = q * (scale * x.shape[3] ** 0.5)  # torch.compile cannot pass a scale to the backward kernel
    return torch.ops.aten._efficient_attention_forward(
        q, k, v, None, starts, starts, longest, longest, dropout, 0, True
    )[0][0]


def _at_full_length(x: Tensor, segments: Segments, scale: float, dropout: float) -> Tensor:
    starts, ends = segments.offsets[:-1, None], segments.offsets[1:, None]
    rows = starts + torch.arange(segments.longest, device=x.device)  # [G, longest]
    q, k, v = x[torch.minimum(rows, ends - 1)].permute(2, 0, 3, 1, 4)
    is_key = rows < ends
    out = F.scaled_dot_product_attention(q, k, v, is_key[:, None, None], dropout, scale=scale)
    targets = rows.where(is_key, x.shape[0] - 1).flatten()  # the last row is padding
    return out.new_zeros(x[:, 0].shape).index_add(0, targets, out.transpose(1, 2).flatten(0, 1))
