"""Attention for one head and LANES queries at a time, with no weights kept for the backward pass.

A lane is a query, so the softmax needs no sum across lanes, and a head may have any width.
Scores are in powers of two.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from longhop.ops.cpu.buffers import (
    add_to,
    clear,
    columns,
    flat,
    flat_rows,
    new_matrix,
    private_zeros,
)
from longhop.ops.cpu.chain import ABSENT, Arrays
from longhop.ops.cpu.dropout import Mask, draw_mask, kept
from longhop.ops.cpu.functions import LOG2_E, exp2
from longhop.ops.cpu.runtime import Floats, Indices, array, inlined, kernel, threads
from longhop.ops.cpu.simd import LANES, if_less, load, load_whole, splat, store, sum_lanes
from longhop.ops.cpu.tile import TILE, tile
from longhop.ops.memo import structural
from longhop.ops.pattern import Pattern
from longhop.ops.runs import offsets

_NO_CODES = np.empty(0, np.uint8)
_FIRST_QUERY, _FIRST_KEY, _FIRST_PAIR = range(3)  # the rows of `starts`


@structural
def _layout(pattern: Pattern) -> tuple[Indices, Indices, Indices, int]:
    """Each graph's first block, each block's starts, the keys, and the most keys of a block."""
    counts = pattern.queries, pattern.keys, pattern.queries * pattern.keys
    starts = torch.stack([offsets(count) for count in counts])
    most = int(pattern.keys.max())
    return array(offsets(pattern.blocks)), array(starts), array(pattern.key_rows), most


class Attention:
    """A `Step` whose parameter is the table of biases, or None."""

    def __init__(self, pattern: Pattern, heads: int, dropout: float, codes: Tensor | None) -> None:
        self.layout, self.heads, self.mask = _layout(pattern), heads, draw_mask(dropout)
        self.parts = min(threads(), (len(self.layout[0]) - 1) * heads)  # each has its own buffers
        self.codes = _NO_CODES if codes is None else array(codes)

    def forward(self, qkv: Floats, _: Floats, parameters: Arrays) -> tuple[Floats, Arrays]:
        (table,), (rows, width), ends = parameters, qkv.shape, self.layout[1][:, -1]
        if rows != ends[_FIRST_QUERY] or width % (3 * self.heads):
            raise ValueError(f"{(rows, width)} does not fit this pattern and {self.heads} heads.")
        if table is not ABSENT:
            assert (table.shape[1], len(self.codes)) == (self.heads, ends[_FIRST_PAIR])
            table = np.ascontiguousarray(table.T * np.float32(LOG2_E))
        out, self.table = new_matrix(rows, width // 3), table
        softmax = np.empty((2 * self.heads, rows), np.float32)  # the highest score, and 1 / total
        _forward(qkv, *self.layout, table, self.codes, self.mask, softmax, out, self.parts)
        return out, [qkv, softmax, out]

    def backward(self, grad: Floats, saved: Arrays, *_: bool) -> tuple[Floats, Arrays]:
        (qkv, softmax, out), table = saved, self.table
        grad_qkv = new_matrix(*qkv.shape)
        by_code = np.zeros((self.parts, table.size, LANES), np.float32)
        known = *self.layout, table, self.codes, self.mask, softmax, out
        _backward(qkv, *known, grad, grad_qkv, by_code)
        return grad_qkv, [by_code.sum(axis=(0, 2)).reshape(table.shape).T if table.size else table]


@inlined
def _is_own(
    starts: Indices, first: int, end: int, head: int, heads: int, part: int, parts: int
) -> bool:
    """Whether this head of the graph with the blocks first..end lies in a part's share of pairs."""
    before = starts[_FIRST_PAIR, first]
    middle = before + (starts[_FIRST_PAIR, end] - before) * (head + 0.5) / heads
    return int(middle * parts / starts[_FIRST_PAIR, -1]) == np.int64(part)


@inlined
def _copy_row(x: Floats, row: int, left: int, packed: Floats, target: int) -> None:
    """A head's channels. What follows them in `packed` only reaches results that are not used."""
    for d in range(0, packed.shape[1], LANES):
        store(packed, target, d, load(x, row, left + d))


@inlined
def _pack_keys(
    qkv: Floats, key_rows: Indices, first: int, keys: int, left: int, k: Floats, v: Floats
) -> None:
    width = qkv.shape[1] // 3
    for j in range(keys):
        _copy_row(qkv, key_rows[first + j], width + left, k, j)
        _copy_row(qkv, key_rows[first + j], 2 * width + left, v, j)


@inlined
def _to_lanes(
    x: Floats, top: int, count: int, left: int, channels: int, scale: float, lanes: Floats
) -> None:
    """lanes[d, i] = scale · x[top + i, left + d]."""
    source, target = flat(x), flat(lanes)
    for i in range(count):
        for d in range(channels):
            target[np.uint64(d * LANES + i)] = source[np.uint64((top + i) * x.shape[1] + left + d)]
    for d in range(channels):
        store(lanes, d, 0, scale * load_whole(lanes, d, 0))


@inlined
def _from_lanes(lanes: Floats, x: Floats, top: int, count: int, left: int, channels: int) -> None:
    source, target = flat(lanes), flat(x)
    for i in range(count):
        for d in range(channels):
            target[np.uint64((top + i) * x.shape[1] + left + d)] = source[np.uint64(d * LANES + i)]


@inlined
def _scores(
    packed: Floats, keys: int, lanes: Floats, count: int, channels: int, out: Floats
) -> None:
    """out[j] = Σ_d packed[j, d] lanes[d]."""
    side = packed.shape[1]
    for j in range(0, keys, TILE):
        sums = tile(packed, j * side, side, 1, lanes, 0, LANES, channels, count)
        for t in range(TILE):
            store(out, j + t, 0, sums[t])


@inlined
def _mix(
    packed: Floats, keys: int, weights: Floats, count: int, channels: int, scale: Any, lanes: Floats
) -> None:
    """lanes[d] = scale · Σ_j packed[j, d] weights[j]."""
    for d in range(0, channels, TILE):
        sums = tile(packed, d, 1, packed.shape[1], weights, 0, LANES, keys, count)
        for t in range(TILE):
            store(lanes, d + t, 0, scale * sums[t])


@inlined
def _add_bias(
    scores: Floats, keys: int, count: int, table: Floats, codes: Any, pair: int, queries: int
) -> None:
    target = flat(scores)
    for j in range(keys):
        for i in range(count):
            target[np.uint64(j * LANES + i)] += table[codes[np.uint64(pair + j * queries + i)]]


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
    softmax: Floats,
    out: Floats,
    parts: int,
) -> None:
    heads = len(softmax) // 2
    channels = out.shape[1] // heads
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
                _pack_keys(qkv, key_rows, first_key, keys, left, k, v)
                for done in range(0, queries, LANES):
                    top, count = first_query + done, min(LANES, queries - done)
                    pair = starts[_FIRST_PAIR, block] + done
                    clear(lanes)
                    _to_lanes(qkv, top, count, left, channels, LOG2_E / channels**0.5, lanes)
                    _scores(k, keys, lanes, count, channels, weights)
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
                    _mix(v, keys, weights, count, channels, 1 / total, lanes)
                    _from_lanes(lanes, out, top, count, left, channels)
                    store(columns(softmax, 2 * head, top, count), 0, 0, highest)
                    store(columns(softmax, 2 * head + 1, top, count), 0, 0, 1 / total)


@inlined
def _add_to_keys(
    weights: Floats, keys: int, rows: Floats, count: int, channels: int, sums: Floats
) -> None:
    """sums[j] += Σ_i weights[j, i] rows[i]."""
    side = rows.shape[1]
    for j in range(0, keys, TILE):
        for d in range(0, side, LANES):
            products = tile(weights, j * LANES, LANES, 1, rows, d, side, count, channels - d)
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
    softmax: Floats,
    out: Floats,
    grad: Floats,
    grad_qkv: Floats,
    by_code: Floats,
) -> None:
    heads, width, parts = len(softmax) // 2, out.shape[1], len(by_code)
    channels, room = width // heads, most_keys + TILE
    for part in prange(parts):
        k, v = private_zeros(room, channels), private_zeros(room, channels)
        by_k, by_v = private_zeros(room, channels), private_zeros(room, channels)
        q_rows, grad_rows = private_zeros(LANES, channels), private_zeros(LANES, channels)
        weights, by_score = private_zeros(room, 1), private_zeros(room, 1)
        lanes, means = private_zeros(channels + TILE, 1), private_zeros(1, 1)
        for task in range((len(first_blocks) - 1) * heads):
            graph, head = task // heads, task % heads
            first, end = first_blocks[graph], first_blocks[graph + 1]
            if not _is_own(starts, first, end, head, heads, part, parts):
                continue
            left = head * channels
            for row in range(starts[_FIRST_QUERY, first], starts[_FIRST_QUERY, end]):
                clear(columns(grad_qkv, row, width + left, channels))
                clear(columns(grad_qkv, row, 2 * width + left, channels))
            for block in range(first, end):
                first_query, first_key = starts[_FIRST_QUERY, block], starts[_FIRST_KEY, block]
                queries = starts[_FIRST_QUERY, block + 1] - first_query
                keys = starts[_FIRST_KEY, block + 1] - first_key
                _pack_keys(qkv, key_rows, first_key, keys, left, k, v)
                clear(flat_rows(by_k, 0, keys + TILE))
                clear(flat_rows(by_v, 0, keys + TILE))
                for done in range(0, queries, LANES):
                    top, count = first_query + done, min(LANES, queries - done)
                    pair = starts[_FIRST_PAIR, block] + done
                    clear(lanes)
                    _to_lanes(qkv, top, count, left, channels, LOG2_E / channels**0.5, lanes)
                    _scores(k, keys, lanes, count, channels, weights)
                    if len(table):
                        _add_bias(weights, keys, count, table[head], codes, pair, queries)
                    _to_lanes(grad, top, count, left, channels, 1.0, lanes)
                    _scores(v, keys, lanes, count, channels, by_score)
                    for i in range(count):
                        _copy_row(qkv, top + i, left, q_rows, i)
                        _copy_row(grad, top + i, left, grad_rows, i)
                        result, along = columns(out, top + i, left, channels), splat(0)
                        incoming = columns(grad, top + i, left, channels)
                        for d in range(0, channels, LANES):
                            along += load(result, 0, d) * load(incoming, 0, d)
                        means[0, i] = sum_lanes(along)
                    mean = load_whole(means, 0, 0)
                    highest = load(columns(softmax, 2 * head, top, count), 0, 0)
                    inverse = load(columns(softmax, 2 * head + 1, top, count), 0, 0)
                    position = pair + head * starts[_FIRST_PAIR, -1]
                    for j in range(keys):
                        weight = exp2(load_whole(weights, j, 0) - highest) * inverse
                        used = weight
                        if mask[3] > 1:
                            used *= kept(position + j * queries, mask)
                        store(weights, j, 0, used)
                        store(by_score, j, 0, used * load_whole(by_score, j, 0) - weight * mean)
                    for j in range(keys if len(table) else 0):
                        for i in range(count):
                            code = head * table.shape[1] + codes[pair + j * queries + i]
                            by_code[part, code, i] += by_score[j, i]
                    _mix(k, keys, by_score, count, channels, channels**-0.5, lanes)
                    _from_lanes(lanes, grad_qkv, top, count, left, channels)
                    _add_to_keys(by_score, keys, q_rows, count, channels, by_k)
                    _add_to_keys(weights, keys, grad_rows, count, channels, by_v)
                for j in range(keys):
                    row = key_rows[first_key + j]
                    _add_row(by_k, j, channels**-0.5, grad_qkv, row, width + left, channels)
                    _add_row(by_v, j, 1.0, grad_qkv, row, 2 * width + left, channels)
