"""Attention through positive random features (Choromanski et al. 2021), linear in the nodes."""

from typing import NamedTuple

import torch
from torch import Tensor

from longhop.ops.graph import Graph
from longhop.ops.memo import structural
from longhop.ops.rows import gather, scatter_max, scatter_sum
from longhop.ops.runs import expand, offsets

_CHUNK = 32  # rows to a product; a graph is padded to whole chunks


def linear_attention(qkv: Tensor, graph: Graph, heads: int, directions: Tensor) -> Tensor:
    """Σ_j (φ(q_i) · φ(k_j)) v_j / Σ_j φ(q_i) · φ(k_j) in each graph, for each head of C channels.

    φ_f(x) = exp(ω_f · x / C^¼ − ‖x‖² / (2 √C)). For standard normal `directions` ω [F, C] that
    estimates softmax attention. Shapes: qkv [N, 3 D] → [N, D].
    """
    rows, padding, owner, slots = _chunks(graph, qkv.device)
    graphs, channels = len(graph.sizes), directions.shape[1]
    with torch.autocast(qkv.device.type, enabled=False):  # the exponents need their precision
        x = gather(qkv.to(directions.dtype), rows).view(len(owner), _CHUNK, 3, heads, channels)
        q, k, v = x.permute(2, 0, 3, 1, 4)  # [B, H, chunk, C]
        directions = directions.T * channels**-0.25
        halves = k.square().sum(dim=3, keepdim=True) / (2 * channels**0.5)
        exponents = (k @ directions).sub_(halves + padding)  # [B, H, chunk, F]
        # Each feature's largest exponent moves to the queries' side, so no sum can vanish.
        top = scatter_max(exponents.detach().amax(dim=2).flatten(1), owner, graphs)
        top = top[owner].view(len(owner), heads, 1, -1)
        with_ones = torch.cat([v, torch.ones_like(v[..., :1])], dim=3)
        sums = exponents.sub_(top).exp_().mT @ with_ones  # [B, H, F, C + 1]
        totals = gather(scatter_sum(sums.flatten(1), owner, graphs), owner).view_as(sums)
        mixed = (q @ directions).add_(top).softmax(dim=3) @ totals
        out = mixed[..., :channels] / mixed[..., channels:]
        return gather(out.transpose(1, 2).reshape(len(rows), -1), slots)


class _Chunks(NamedTuple):
    rows: Tensor  # [B chunk], with a graph's last row repeated as padding
    padding: Tensor  # [B, 1, chunk, 1], ∞ there and otherwise zero
    owner: Tensor  # [B], the graph
    slots: Tensor  # [N], each row's place


@structural
def _chunks(graph: Graph, device: torch.device) -> _Chunks:
    owner, number = expand((graph.sizes + _CHUNK - 1) // _CHUNK)
    position, size = number[:, None] * _CHUNK + torch.arange(_CHUNK), graph.sizes[owner, None]
    rows = offsets(graph.sizes)[owner, None] + torch.minimum(position, size - 1)
    padding = torch.where(position < size, 0.0, torch.inf)[:, None, :, None]
    parts = rows.flatten(), padding, owner, (position < size).flatten().nonzero()[:, 0]
    return _Chunks(*(part.to(device, non_blocking=True) for part in parts))
