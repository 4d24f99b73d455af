"""Softmax attention over the pairs that a pattern lists, and no others."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from longhop.ops.cpu import attention as cpu
from longhop.ops.cpu import chain
from longhop.ops.cpu.runtime import has_kernel
from longhop.ops.memo import structural
from longhop.ops.pattern import Pattern, Segments
from longhop.ops.runs import offsets
from longhop.ops.segment_attention import segment_attention

_MOST_PAIRS = 2**23  # whose weights are kept; more are done in pieces, and again backwards


class PairBias(NamedTuple):
    """Pair p's score is raised by table[codes[p], head]."""

    table: Tensor  # [T, H]
    codes: Tensor  # [P], uint8


def attention(
    qkv: Tensor,
    pattern: Pattern | Segments,
    heads: int,
    *,
    dropout: float = 0.0,
    bias: PairBias | None = None,
) -> Tensor:
    """Σ_j dropout(softmax_j(q_i · k_j / √C + bias_ij)) v_j, for each head of C = D / H channels.

    Shapes: qkv [N, 3 D], which holds q, k and v → [N, D].
    """
    table, codes = bias or (None, None)
    if isinstance(pattern, Pattern) and has_kernel(qkv, table):
        return chain.run(cpu.Attention(pattern, heads, dropout, codes), qkv, None, table)
    channels = qkv.shape[1] // (3 * heads)
    x = F.pad(qkv.unflatten(1, (3, heads, channels)), (0, -channels % 8))  # for the fused kernels
    if isinstance(pattern, Segments):
        assert bias is None
        return segment_attention(x, pattern, channels**-0.5, dropout)[..., :channels].flatten(1)
    buckets, order = _buckets(pattern, qkv.device)
    # torch's fused kernels keep no weights, but take neither a learned bias nor dropout on a CPU.
    keeps_weights = bias is not None or (qkv.is_cpu and dropout > 0)
    results = []
    for bucket in buckets:
        k, v = x[bucket.key_rows, 1:].permute(2, 0, 3, 1, 4)
        attend = partial(_attend, x, k, v, bucket, channels**-0.5, dropout, bias)
        queries, at_once = bucket.query_rows.shape[1], _MOST_PAIRS // bucket.key_rows.numel() + 1
        if keeps_weights and queries > at_once:
            pieces = (slice(first, first + at_once) for first in range(0, queries, at_once))
            out = torch.cat([checkpoint(attend, own, use_reentrant=False) for own in pieces], dim=1)
        else:
            out = attend(slice(None))
        results.append(out[..., :channels].flatten(2).flatten(0, 1))
    return torch.cat(results).index_select(0, order)


def _attend(
    x: Tensor,
    k: Tensor,
    v: Tensor,
    bucket: "_Bucket",
    scale: float,
    dropout: float,
    bias: PairBias | None,
    queries: slice,
) -> Tensor:
    """Shapes: x [N, 3, H, C]; k and v [B, H, keys, C] → [B, queries, H, C]."""
    rows, mask = bucket.query_rows[:, queries], bucket.is_key[:, None, None]
    if bias is not None:
        pairs = bucket.first_pairs[:, None] + (rows - bucket.query_rows[:, :1])[:, :, None]
        added = F.embedding(bias.codes[pairs].int(), bias.table.to(x.dtype))
        mask = added.permute(0, 3, 1, 2).masked_fill(~mask, -torch.inf).contiguous()
    q = x[rows, 0].transpose(1, 2)
    return F.scaled_dot_product_attention(q, k, v, mask, dropout, scale=scale).transpose(1, 2)


class _Bucket(NamedTuple):
    """Blocks of like size, each padded by repeating its last query and its last key."""

    query_rows: Tensor  # [B, queries]
    key_rows: Tensor  # [B, keys]
    is_key: Tensor  # [B, keys]
    first_pairs: Tensor  # [B, keys], of each key


@structural
def _buckets(pattern: Pattern, device: torch.device) -> tuple[list[_Bucket], Tensor]:
    """The buckets, and where each row's result is among theirs."""
    queries, keys = pattern.queries, pattern.keys
    first_query, first_key, first_pair = map(offsets, (queries, keys, queries * keys))
    buckets, order, done = [], torch.empty(int(first_query[-1]), dtype=torch.long), 0
    for ids in _of_like_size(keys):
        (query, is_query), (key, is_key) = _padded(queries[ids]), _padded(keys[ids])
        rows = first_query[ids, None] + query
        order[rows[is_query]] = done + is_query.flatten().nonzero()[:, 0]
        done += rows.numel()
        key_rows = pattern.key_rows[first_key[ids, None] + key]
        parts = rows, key_rows, is_key, first_pair[ids, None] + key * queries[ids, None]
        buckets.append(_Bucket(*(part.to(device, non_blocking=True) for part in parts)))
    return buckets, order.to(device, non_blocking=True)


def _of_like_size(sizes: Tensor) -> Iterator[Tensor]:
    """Groups whose sizes are within a factor of √2. Below 32 a call costs more than its padding."""
    level = (2 * sizes.clamp(min=32).log2()).ceil()
    return ((level == value).nonzero()[:, 0] for value in level.unique())


def _padded(counts: Tensor) -> tuple[Tensor, Tensor]:
    position = torch.arange(int(counts.max()))
    return torch.minimum(position, counts[:, None] - 1), position < counts[:, None]
