"""Attention for one head and LANES queries at a time, with no weights kept for the backward pass.

A lane is a query, so the softmax needs no sum across lanes, and a head may have any width.
Scores are in powers of two.
"""

import math
from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from longhop.ops.cpu.buffers import add_to, columns, flat_rows, new_result, private_zeros
from longhop.ops.cpu.dropout import Mask, draw_mask, kept
from longhop.ops.cpu.functions import LOG2_E, exp2
from longhop.ops.cpu.linear import TILE, tile
from longhop.ops.cpu.runtime import Floats, Indices, array, inlined, kernel, threads, view
from longhop.ops.cpu.simd import LANES, if_less, load, load_whole, splat, store, sum_lanes
from longhop.ops.memo import structural
from longhop.ops.pattern import Pattern, offsets

_NO_CODES = np.empty(0, np.uint8)
_FIRST_QUERY, _FIRST_KEY, _FIRST_PAIR = range(3)  # the rows of `starts`


@structural
def _layout(pattern: Pattern) -> tuple[Indices, Indices, Indices, int]:
    """Each graph's first block, each block's starts, the keys, and the most keys of a block."""
    counts = pattern.queries, pattern.keys, pattern.queries * pattern.keys
    starts = torch.stack([offsets(count) for count in counts])
    most = int(pattern.keys.max())
    return array(offsets(pattern.blocks)), array(starts), array(pattern.key_rows), most


class Attention(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        qkv: Tensor,
        table: Tensor | None,
        codes: Tensor | None,
        pattern: Pattern,
        heads: int,
        dropout: float,
    ) -> Tensor:
        layout, (rows, width) = _layout(pattern), qkv.shape
        if rows != layout[1][_FIRST_QUERY, -1] or width % (3 * heads):
            raise ValueError(f"{tuple(qkv.shape)} does not fit this pattern and {heads} heads.")
        bias = array(None, 2), _NO_CODES
        if table is not None and codes is not None:
            assert table.shape[1] == heads
            assert len(codes) == layout[1][_FIRST_PAIR, -1]
            bias = array(table.T * LOG2_E), array(codes)
        out, log_totals = new_result(rows, width // 3), np.empty((heads, rows), np.float32)
        ctx.constants = *layout, *bias, draw_mask(dropout), log_totals
        _forward(array(qkv), *ctx.constants, out.numpy(), threads())
        ctx.save_for_backward(qkv, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (qkv, out), table, parts = ctx.saved_tensors, ctx.constants[4], threads()
        grad_qkv, by_code = new_result(*qkv.shape), np.zeros((parts, table.size, LANES), np.float32)
        _backward(array(qkv), *ctx.constants, array(out), array(grad), grad_qkv.numpy(), by_code)
        grad_table = None
        if table.size:
            grad_table = torch.from_numpy(by_code.sum(axis=(0, 2)).reshape(table.shape).T)
        return grad_qkv, grad_table, None, None, None, None


@inlined
def _is_own(
    starts: Indices, first: int, end: int, head: int, heads: int, part: int, parts: int
) -> bool:
    """Whether this head of the graph with the blocks first..end lies in a part's share of pairs."""
    before = starts[_FIRST_PAIR, first]
    middle = before + (starts[_FIRST_PAIR, end] - before) * (head + 0.5) / heads
    return int(middle * parts / starts[_FIRST_PAIR, -1]) == np.int64(part)


@view
def _flat(matrix: Floats) -> Floats:
    return flat_rows(matrix, 0, len(matrix))[0]


@inlined
def _copy_row(x: Floats, row: int, left: int, packed: Floats, target: int) -> None:
    """A head's channels. What follows them in `packed` only reaches results that are not used."""
    for d in range(0, packed.shape[1], LANES):
        store(packed, target, d, load(x, row, left + d))


@inlined
def _to_lanes(
    x: Floats, top: int, count: int, left: int, channels: int, scale: float, lanes: Floats
) -> None:
    """lanes[d, i] = scale · x[top + i, left + d]."""
    source, target = _flat(x), _flat(lanes)
    for i in range(count):
        for d in range(channels):
            target[np.uint64(d * LANES + i)] = source[np.uint64((top + i) * x.shape[1] + left + d)]
    for d in range(channels):
        store(lanes, d, 0, scale * load_whole(lanes, d, 0))


@inlined
def _from_lanes(lanes: Floats, x: Floats, top: int, count: int, left: int, channels: int) -> None:
    source, target = _flat(lanes), _flat(x)
    for i in range(count):
        for d in range(channels):
            target[np.uint64((top + i) * x.shape[1] + left + d)] = source[np.uint64(d * LANES + i)]


@inlined
def _scores(packed: Floats, keys: int, lanes: Floats, channels: int, out: Floats) -> None:
    """out[j] = Σ_d packed[j, d] lanes[d]."""
    flat, side = _flat(packed), packed.shape[1]
    for j in range(0, keys, TILE):
        sums = tile(flat, j * side, side, 1, lanes, 0, LANES, channels)
        for t in range(TILE):
            store(out, j + t, 0, sums[t])


@inlined
def _mix(
    packed: Floats, keys: int, weights: Floats, channels: int, scale: Any, lanes: Floats
) -> None:
    """lanes[d] = scale · Σ_j packed[j, d] weights[j]."""
    for d in range(0, channels, TILE):
        sums = tile(_flat(packed), d, 1, packed.shape[1], weights, 0, LANES, keys)
        for t in range(TILE):
            store(lanes, d + t, 0, scale * sums[t])


@inlined
def _add_bias(
    scores: Floats, keys: int, count: int, table: Floats, codes: Any, pair: int, queries: int
) -> None:
    flat = _flat(scores)
    for j in range(keys):
        for i in range(count):
            flat[np.uint64(j * LANES + i)] += table[codes[np.uint64(pair + j * queries + i)]]


@kernel
def _forward(
    qkv: Floats,
    first_blocks: Indices,
    starts: Indices,
    key_rows: Indices,
    most_keys: int,
    table: Floats,
    codes: Any,
    mask: Mask,
    log_totals: Floats,
    out: Floats,
    parts: int,
) -> None:
    heads, width = len(log_totals), out.shape[1]
    channels = width // heads
    for part in prange(parts):
        k, v = private_zeros(most_keys + TILE, channels), private_zeros(most_keys + TILE, channels)
        weights, lanes = private_zeros(most_keys + TILE, 1), private_zeros(channels + TILE, 1)
        for task in range((len(first_blocks) - 1) * heads):
            graph, head = task // heads, task % heads
            first, end = first_blocks[graph], first_blocks[graph + 1]
            if not _is_own(starts, first, end, head, heads, part, parts):
                continue
            left = head * channels
            for block in range(first, end):
                first_query, first_key = starts[_FIRST_QUERY, block], starts[_FIRST_KEY, block]
                queries = starts[_FIRST_QUERY, block + 1] - first_query
                keys = starts[_FIRST_KEY, block + 1] - first_key
                for j in range(keys):
                    _copy_row(qkv, key_rows[first_key + j], width + left, k, j)
                    _copy_row(qkv, key_rows[first_key + j], 2 * width + left, v, j)
                for done in range(0, queries, LANES):
                    top, count = first_query + done, min(LANES, queries - done)
                    pair = starts[_FIRST_PAIR, block] + done
                    _clear(lanes)
                    _to_lanes(qkv, top, count, left, channels, LOG2_E / channels**0.5, lanes)
                    _scores(k, keys, lanes, channels, weights)
                    if len(table):
                        _add_bias(weights, keys, count, table[head], codes, pair, queries)
                    highest, total = load_whole(weights, 0, 0), splat(0)
                    for j in range(1, keys):
                        score = load_whole(weights, j, 0)
                        highest = if_less(score, highest, highest, score)
                    position = pair + head * starts[_FIRST_PAIR, -1]
                    for j in range(keys):
                        weight = exp2(load_whole(weights, j, 0) - highest)
                        total += weight
                        if mask[3] > 1:
                            weight *= kept(position + j * queries, mask)
                        store(weights, j, 0, weight)
                    _mix(v, keys, weights, channels, 1 / total, lanes)
                    _from_lanes(lanes, out, top, count, left, channels)
                    store(lanes, 0, 0, highest)
                    store(lanes, 1, 0, total)
                    for i in range(count):
                        log_totals[head, top + i] = lanes[0, i] + math.log2(lanes[1, i])


@inlined
def _clear(matrix: Floats, rows: int = -1) -> None:
    flat = flat_rows(matrix, 0, len(matrix) if rows < 0 else rows)
    for d in range(0, flat.shape[1], LANES):
        store(flat, 0, d, splat(0))


@inlined
def _add_to_keys(weights: Floats, keys: int, rows: Floats, count: int, sums: Floats) -> None:
    """sums[j] += Σ_i weights[j, i] rows[i]."""
    side = rows.shape[1]
    for j in range(0, keys, TILE):
        for d in range(0, side, LANES):
            products = tile(_flat(weights), j * LANES, LANES, 1, rows, d, side, count)
            for t in range(TILE):
                add_to(sums, j + t, d, products[t])


@inlined
def _add_row(
    sums: Floats, j: int, scale: float, x: Floats, row: int, left: int, channels: int
) -> None:
    """Into a head's channels and no others, which another thread may be writing."""
    target = columns(x, row, left, channels)
    for d in range(0, channels, LANES):
        store(target, 0, d, load(target, 0, d) + scale * load_whole(sums, j, d))


@kernel
def _backward(
    qkv: Floats,
    first_blocks: Indices,
    starts: Indices,
    key_rows: Indices,
    most_keys: int,
    table: Floats,
    codes: Any,
    mask: Mask,
    log_totals: Floats,
    out: Floats,
    grad: Floats,
    grad_qkv: Floats,
    by_code: Floats,
) -> None:
    heads, width, parts = len(log_totals), out.shape[1], len(by_code)
    channels, room = width // heads, most_keys + TILE
    for part in prange(parts):
        k, v = private_zeros(room, channels), private_zeros(room, channels)
        by_k, by_v = private_zeros(room, channels), private_zeros(room, channels)
        q_rows, grad_rows = private_zeros(LANES, channels), private_zeros(LANES, channels)
        weights, by_score = private_zeros(room, 1), private_zeros(room, 1)
        lanes, per_query = private_zeros(channels + TILE, 1), private_zeros(2, 1)
        for task in range((len(first_blocks) - 1) * heads):
            graph, head = task // heads, task % heads
            first, end = first_blocks[graph], first_blocks[graph + 1]
            if not _is_own(starts, first, end, head, heads, part, parts):
                continue
            left = head * channels
            for row in range(starts[_FIRST_QUERY, first], starts[_FIRST_QUERY, end]):
                _clear(columns(grad_qkv, row, width + left, channels))
                _clear(columns(grad_qkv, row, 2 * width + left, channels))
            for block in range(first, end):
                first_query, first_key = starts[_FIRST_QUERY, block], starts[_FIRST_KEY, block]
                queries = starts[_FIRST_QUERY, block + 1] - first_query
                keys = starts[_FIRST_KEY, block + 1] - first_key
                for j in range(keys):
                    _copy_row(qkv, key_rows[first_key + j], width + left, k, j)
                    _copy_row(qkv, key_rows[first_key + j], 2 * width + left, v, j)
                _clear(by_k, keys + TILE)
                _clear(by_v, keys + TILE)
                for done in range(0, queries, LANES):
                    top, count = first_query + done, min(LANES, queries - done)
                    pair = starts[_FIRST_PAIR, block] + done
                    _clear(lanes)
                    _to_lanes(qkv, top, count, left, channels, LOG2_E / channels**0.5, lanes)
                    _scores(k, keys, lanes, channels, weights)
                    if len(table):
                        _add_bias(weights, keys, count, table[head], codes, pair, queries)
                    _to_lanes(grad, top, count, left, channels, 1.0, lanes)
                    _scores(v, keys, lanes, channels, by_score)
                    _clear(per_query)
                    for i in range(count):
                        _copy_row(qkv, top + i, left, q_rows, i)
                        _copy_row(grad, top + i, left, grad_rows, i)
                        result, along = columns(out, top + i, left, channels), splat(0)
                        incoming = columns(grad, top + i, left, channels)
                        for d in range(0, channels, LANES):
                            along += load(result, 0, d) * load(incoming, 0, d)
                        per_query[0, i] = log_totals[head, top + i]
                        per_query[1, i] = sum_lanes(along)
                    log_total, mean = load_whole(per_query, 0, 0), load_whole(per_query, 1, 0)
                    position = pair + head * starts[_FIRST_PAIR, -1]
                    for j in range(keys):
                        weight = exp2(load_whole(weights, j, 0) - log_total)
                        used = weight
                        if mask[3] > 1:
                            used *= kept(position + j * queries, mask)
                        store(weights, j, 0, used)
                        store(by_score, j, 0, used * load_whole(by_score, j, 0) - weight * mean)
                    for j in range(keys if len(table) else 0):
                        for i in range(count):
                            code = head * table.shape[1] + codes[pair + j * queries + i]
                            by_code[part, code, i] += by_score[j, i]
                    _mix(k, keys, by_score, channels, channels**-0.5, lanes)
                    _from_lanes(lanes, grad_qkv, top, count, left, channels)
                    _add_to_keys(by_score, keys, q_rows, count, by_k)
                    _add_to_keys(weights, keys, grad_rows, count, by_v)
                for j in range(keys):
                    row = key_rows[first_key + j]
                    _add_row(by_k, j, channels**-0.5, grad_qkv, row, width + left, channels)
                    _add_row(by_v, j, 1.0, grad_qkv, row, 2 * width + left, channels)
