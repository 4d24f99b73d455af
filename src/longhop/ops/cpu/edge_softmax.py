"""GAT's softmax over each node's incoming edges and itself. An edge to itself gets no weight."""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from longhop.ops.cpu.buffers import new_result
from longhop.ops.cpu.neighbour_sum import Adjacency
from longhop.ops.cpu.runtime import Floats, Indices, array, inlined, kernel, share, threads


class EdgeSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        sent: Tensor,
        received: Tensor,
        slope: float,
        incoming: Adjacency,
        outgoing: Adjacency,
        by_sender: Tensor,
    ) -> tuple[Tensor, Tensor]:
        incoming.check(len(sent))
        assert sent.shape == received.shape
        results = new_result(len(by_sender), sent.shape[1]), new_result(*sent.shape)
        ctx.save_for_backward(sent, received, *results)
        ctx.structure = np.float32(slope), *incoming, outgoing.offsets, array(by_sender)
        _forward(*map(array, (sent, received, *results)), *ctx.structure[:3], threads())
        return results

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_edge: Tensor, by_own: Tensor) -> tuple[Tensor | None, ...]:
        grads = new_result(*by_own.shape), new_result(*by_own.shape)
        known = map(array, (*ctx.saved_tensors, by_edge, by_own))
        _backward(*known, *ctx.structure, *map(array, grads), threads())
        return *grads, None, None, None, None


@inlined
def _slope_at(x: np.float32, slope: np.float32) -> np.float32:
    return np.float32(1) if x > 0 else slope


@inlined
def _leaky(x: np.float32, slope: np.float32) -> np.float32:
    return x * _slope_at(x, slope)


@kernel
def _forward(
    sent: Floats,
    received: Floats,
    weights: Floats,
    own: Floats,
    slope: np.float32,
    offsets: Indices,
    senders: Indices,
    parts: int,
) -> None:
    for part in prange(parts):
        for v in share(len(sent), part, parts):
            edges = range(offsets[v], offsets[v + 1])
            for head in range(sent.shape[1]):
                top = score = _leaky(sent[v, head] + received[v, head], slope)
                for edge in edges:
                    weights[edge, head] = _leaky(
                        sent[senders[edge], head] + received[v, head], slope
                    )
                    top = max(top, weights[edge, head])
                total = own[v, head] = np.exp(score - top)
                for edge in edges:
                    weights[edge, head] = np.exp(weights[edge, head] - top) * (senders[edge] != v)
                    total += weights[edge, head]
                own[v, head] /= total
                for edge in edges:
                    weights[edge, head] /= total


@kernel
def _backward(
    sent: Floats,
    received: Floats,
    weights: Floats,
    own: Floats,
    by_edge: Floats,
    by_own: Floats,
    slope: np.float32,
    offsets: Indices,
    senders: Indices,
    out_offsets: Indices,
    by_sender: Indices,
    by_sent: Floats,
    by_received: Floats,
    parts: int,
) -> None:
    by_score = np.empty(weights.shape, np.float32)
    for part in prange(parts):
        for v in share(len(sent), part, parts):
            edges = range(offsets[v], offsets[v + 1])
            for head in range(sent.shape[1]):
                mean = own[v, head] * by_own[v, head]
                for edge in edges:
                    mean += weights[edge, head] * by_edge[edge, head]
                through = _slope_at(sent[v, head] + received[v, head], slope) * own[v, head]
                by_sent[v, head] = by_received[v, head] = through * (by_own[v, head] - mean)
                for edge in edges:
                    through = _slope_at(sent[senders[edge], head] + received[v, head], slope)
                    by_score[edge, head] = (
                        through * weights[edge, head] * (by_edge[edge, head] - mean)
                    )
                    by_received[v, head] += by_score[edge, head]
    for part in prange(parts):
        for u in share(len(sent), part, parts):
            for position in range(out_offsets[u], out_offsets[u + 1]):
                for head in range(sent.shape[1]):
                    by_sent[u, head] += by_score[by_sender[position], head]
