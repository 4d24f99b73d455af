"""The interface that backbones are written against."""

import copy
from typing import Any, NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from longhop.ops.cpu import (
    chain,
    edge_softmax,
    filtered_sum,
    gated_sum,
    neighbour_sum,
    relu_sum,
    summary,
    weighted_sum,
)
from longhop.ops.cpu.runtime import has_kernel
from longhop.ops.memo import structural
from longhop.ops.pattern import Pattern, Segments
from longhop.ops.rows import factors_of, gather, scatter_max, scatter_sum

GATE_EPSILON = 1e-6
LEAST_VARIANCE = 1e-5  # a smaller one counts as none, as in PyG: the root has no slope at zero


class Scales(NamedTuple):
    """Constant factors [N] of a node's row."""

    sender: Tensor | None = None  # as it is sent
    receiver: Tensor | None = None  # as it is received
    root: Tensor | None = None  # as the node's own term, which no filter touches
    loop: Tensor | None = None  # as a message to itself


class Graph:
    """A directed multigraph whose edges are sorted by receiver. Σ runs over the edges u → v.

    g_u is the gate of a `filtered` graph, and otherwise one. A `scaled` graph also multiplies each
    message, wherever g_u stands in a Σ, by its edge's scale.
    """

    gate: Tensor | None = None  # [N, D]
    edge_scale: Tensor | None = None  # [E, 1]
    edge_rows: Tensor | None = None  # [E]
    _lists_edges = True  # at no extra cost

    def __init__(
        self,
        sender: Tensor,  # [E]
        receiver: Tensor,  # [E], ascending
        by_sender: Tensor,  # [E], the edge ids in the order of their senders
        in_degree: Tensor,  # [N]
        out_degree: Tensor,  # [N]
        sizes: Tensor | None = None,  # [G] on the host, the nodes of each graph if it is a batch
    ) -> None:
        self.sizes = torch.tensor([len(in_degree)]) if sizes is None else sizes
        self._ends, self._by_sender = (sender, receiver), by_sender
        self.in_degree, self.out_degree = in_degree, out_degree
        self.memo: dict[object, Any] = {}

    @staticmethod
    def from_edge_index(edge_index: Tensor, num_nodes: int) -> tuple["Graph", Tensor]:
        """The graph of a PyG `edge_index` [2, E], and the order [E] that it puts the edges in."""
        if edge_index.numel() and not 0 <= edge_index.min() <= edge_index.max() < num_nodes:
            raise ValueError(f"An edge names a node outside 0..{num_nodes - 1}.")
        receiver, order = edge_index[1].long().sort(stable=True)
        sender = edge_index[0].long()[order]
        in_degree, out_degree = (ends.bincount(minlength=num_nodes) for ends in (receiver, sender))
        return Graph(sender, receiver, sender.argsort(stable=True), in_degree, out_degree), order

    @staticmethod
    def without_edges(sizes: Tensor, device: torch.device) -> "Graph":
        """Sets of rows, for attention alone. `sizes` [G] is on the host."""
        zeros = torch.zeros(int(sizes.sum()), dtype=torch.long, device=device)
        return Graph(zeros[:0], zeros[:0], zeros[:0], zeros, zeros, sizes)

    def filtered(self, gate: Tensor) -> Self:
        """The same graph, in which each message is multiplied by its sender's gate [N, D]."""
        graph = copy.copy(self)
        graph.gate = gate if self.gate is None else self.gate * gate
        return graph

    def scaled(self, edge_scale: Tensor) -> Self:
        """The same graph, in which each message is multiplied by its edge's scale [E, 1]."""
        graph = copy.copy(self)
        graph.edge_scale = edge_scale if self.edge_scale is None else self.edge_scale * edge_scale
        return graph

    def with_edge_rows(self, rows: Tensor) -> Self:
        """The same graph, whose `sum_relu_messages` takes a table for e: edge i has row rows_i."""
        graph = copy.copy(self)
        graph.edge_rows = rows
        return graph

    @property
    def num_nodes(self) -> int:
        return len(self.in_degree)

    @property
    def sender(self) -> Tensor:
        return self._ends[0]

    @property
    def receiver(self) -> Tensor:
        return self._ends[1]

    @property
    def by_sender(self) -> Tensor:
        return self._by_sender

    @structural
    def edge_index(self) -> Tensor:
        """[2, E], as in PyG."""
        return torch.stack([self.sender, self.receiver])

    @structural
    def all_pairs(self) -> Pattern | Segments:
        """Of nodes in the same graph of a batch."""
        return Pattern.all_pairs(self.sizes)

    @structural
    def bigbird_pairs(self, block_size: int, random_blocks: int, seed: int) -> Pattern:
        return Pattern.bigbird(self.sizes, block_size, random_blocks, seed)

    @structural
    def loops(self) -> Tensor:
        """[N], the number of edges from each node to itself."""
        is_loop = (self.sender == self.receiver).long()
        return torch.zeros_like(self.in_degree).index_add_(0, self.receiver, is_loop)

    @structural
    def symmetric_scales(self, self_loops: bool, dtype: torch.dtype) -> Scales:
        """The scales that make `sum_neighbours` Σ x_u / √(d_u d_v), d being the in-degree.

        With `self_loops` each node has exactly one, whatever the data holds, as in PyG. Without,
        d is at least 1, so that a node that receives nothing is still heard.
        """
        degree, loop = self.in_degree.to(torch.promote_types(dtype, torch.float32)), None
        if self_loops:
            missing = 1 - self.loops()
            degree = degree + missing
            loop = missing / degree
        scale = degree.clamp(min=1).rsqrt()
        return Scales(scale, scale, loop=loop)

    @structural
    def mean_scales(self, dtype: torch.dtype) -> Scales:
        """The scales that make `sum_neighbours` a mean, which is zero without neighbours."""
        degree = self.in_degree.to(torch.promote_types(dtype, torch.float32))
        return Scales(receiver=1 / degree.clamp(min=1))

    def at_senders(self, x: Tensor) -> Tensor:
        """x_u for each edge. Shapes: [N, D] → [E, D]."""
        return gather(x, self.sender)

    def at_receivers(self, x: Tensor) -> Tensor:
        """x_v for each edge. Shapes: [N, D] → [E, D]."""
        return gather(x, self.receiver)

    def as_sent(self, x: Tensor) -> Tensor:
        """g_u ⊙ x_u. Shapes: [N, D] → [N, D]."""
        return x if self.gate is None else self.gate * x

    def sum_weights(self, weights: Tensor) -> Tensor:
        """Σ w_uv, for normalisers, which no filter touches. Shapes: [E, D] → [N, D]."""
        return scatter_sum(weights, self.receiver, self.num_nodes)

    def sum_messages(self, messages: Tensor) -> Tensor:
        """Σ g_u ⊙ m_uv. Shapes: [E, D] → [N, D]."""
        return self.sum_weights(self._as_received(messages))

    def summarise_messages(self, messages: Tensor) -> Tensor:
        """The mean, minimum, maximum and standard deviation of g_u ⊙ m_uv; zero without edges.

        Shapes: [E, D] → [N, 4, D].
        """
        messages = self._as_received(messages)
        if has_kernel(messages):
            rows = summary.edges_as_rows(self.adjacency()[0], self.receiver)
            return summary.Summary.apply(messages, None, LEAST_VARIANCE, *rows)
        count = self.in_degree[:, None]
        mean = self.sum_weights(messages) / count.clamp(min=1)
        low, high = (
            (sign * scatter_max(sign * messages, self.receiver, len(mean))).where(count > 0, 0)
            for sign in (-1, 1)
        )
        variance = self.sum_weights((messages - self.at_receivers(mean)) ** 2) / count.clamp(min=1)
        std = variance.clamp(min=LEAST_VARIANCE).sqrt() * (variance > LEAST_VARIANCE)
        return torch.stack([mean, low, high, std], dim=1)

    def summarise_neighbours(self, sent: Tensor, received: Tensor) -> Tensor:
        """`summarise_messages` of m_uv = sent_u + received_v. Shapes: [N, D] → [N, 4, D]."""
        if self.gate is None and self.edge_scale is None and has_kernel(sent, received):
            return summary.Summary.apply(sent, received, LEAST_VARIANCE, *self.adjacency())
        return self.summarise_messages(self.at_senders(sent) + self.at_receivers(received))

    def sum_neighbours(
        self, x: Tensor, scales: Scales | None = None, bias: Tensor | None = None
    ) -> Tensor:
        """b + root_v x_v + loop_v g_v ⊙ x_v + receiver_v Σ sender_u g_u ⊙ x_u.

        Shapes: x [N, D], bias [D] → [N, D].
        """
        sender, receiver, root, own = scales = scales or Scales()
        if self.edge_scale is not None:
            return self._sum_scaled_neighbours(x, scales, bias)
        if self.gate is not None and self._lists_edges and has_kernel(x, self.gate, *scales):
            out = filtered_sum.FilteredSum.apply(x, self.gate, *self.adjacency(), *scales)
            return out if bias is None else out + bias
        if self.gate is None and own is None:
            root, own = None, root
        sent = self.as_sent(x)
        if has_kernel(sent, bias, sender, receiver, own):
            step = neighbour_sum.NeighbourSum(*self._routes(), sender, receiver, own)
            out = chain.run(step, sent, None, bias)
        else:
            out = self._plain_sum(sent if sender is None else sender[:, None] * sent)
            out = out if receiver is None else receiver[:, None] * out
            out = out if own is None else out + own[:, None] * sent
            out = out if bias is None else out + bias
        return out if root is None else torch.addcmul(out, root[:, None], x)

    def sum_step(
        self, scales: Scales, bias: Tensor | None
    ) -> tuple[chain.Step, chain.Tensors] | None:
        """The kernel of `sum_neighbours` and its parameters, if that alone does it all."""
        sender, receiver, root, loop = scales
        is_plain = self.gate is None and self.edge_scale is None and (root is None or loop is None)
        if not (is_plain and has_kernel(bias, *scales)):
            return None
        own = root if loop is None else loop
        return neighbour_sum.NeighbourSum(*self._routes(), sender, receiver, own), [bias]

    def softmax(self, sent: Tensor, received: Tensor, slope: float) -> tuple[Tensor, Tensor]:
        """The softmax of LeakyReLU(sent_u + received_v) over v's senders u and v itself, once.

        Shapes: [N, H], [N, H] → the edges' weights [E, H], and the nodes' own [N, H].
        """
        if has_kernel(sent, received):
            structure = *self.adjacency(), self.by_sender
            return edge_softmax.EdgeSoftmax.apply(sent, received, slope, *structure)
        own = F.leaky_relu(sent + received, slope)
        edge = F.leaky_relu(self.at_senders(sent) + self.at_receivers(received), slope)
        edge = edge.masked_fill((self.sender == self.receiver)[:, None], -torch.inf)
        top = scatter_max(edge.detach(), self.receiver, self.num_nodes).maximum(own.detach())
        own, edge = (own - top).exp(), (edge - self.at_receivers(top)).exp()
        total = own + self.sum_weights(edge)
        return edge / self.at_receivers(total), own / total

    def sum_weighted(self, x: Tensor, weights: Tensor, loop: Tensor) -> Tensor:
        """loop_v g_v ⊙ x_v + Σ w_uv g_u ⊙ x_u, where each of H heads has D / H of the channels.

        Shapes: x [N, D], weights [E, H], loop [N, H] → [N, D].
        """
        x, weights = self.as_sent(x), self._scale(weights)
        if has_kernel(x, weights, loop):
            structure = *self.adjacency(), self.by_sender
            return weighted_sum.WeightedSum.apply(x, weights, loop, *structure)

        def weigh(rows: Tensor, factors: Tensor) -> Tensor:
            return (rows.unflatten(1, (loop.shape[1], -1)) * factors[:, :, None]).flatten(1)

        return weigh(x, loop) + self.sum_weights(weigh(self.at_senders(x), weights))

    def sum_relu_messages(
        self, x: Tensor, e: Tensor, root: float = 0.0, bias: Tensor | None = None
    ) -> Tensor:
        """b + root · x_v + Σ g_u ⊙ relu(x_u + e_uv). Shapes: x [N, D], e [E, D] → [N, D]."""
        if has_kernel(x) and (found := self.relu_sum_step(e, root, bias)):
            return chain.run(found[0], x, None, *found[1])
        e = e if self.edge_rows is None else gather(e, self.edge_rows)
        out = self.sum_messages(torch.relu(self.at_senders(x) + e))
        out = out + root * x if root else out
        return out if bias is None else out + bias

    def relu_sum_step(
        self, e: Tensor, root: float, bias: Tensor | None = None
    ) -> tuple[chain.Step, chain.Tensors] | None:
        """The kernel of `sum_relu_messages` and its parameters, if it takes these."""
        if self.edge_scale is not None or not has_kernel(e, self.gate, bias):
            return None
        factors = factors_of(e) if self.edge_rows is None else None
        table, row = factors[:2] if factors and factors.rest is None else (e, self.edge_rows)
        step = relu_sum.ReluSum(row, root, *self.adjacency(), self.by_sender)
        return step, [table, self.gate, bias]

    def sum_gated_messages(self, x: Tensor, e: Tensor) -> tuple[Tensor, Tensor]:
        """a_v + Σ σ(s_uv) ⊙ g_u ⊙ b_u / (Σ σ(s_uv) + 1e-6), and s_uv = p_v + q_u + e_uv.

        Shapes: x [N, 4, D], which holds a, b, p and q; e [E, D] → [N, D], [E, D].
        """
        if self.edge_scale is None and has_kernel(x, e, self.gate):
            structure = *self.adjacency(), self.by_sender
            return gated_sum.GatedSum.apply(x, e, self.gate, GATE_EPSILON, *structure)
        a, b, p, q = x.unbind(dim=1)
        scores = self.at_receivers(p) + self.at_senders(q) + e
        weights = torch.sigmoid(scores)
        total = self.sum_weights(self._scale(weights) * self.at_senders(self.as_sent(b)))
        return a + total / (self.sum_weights(weights) + GATE_EPSILON), scores

    def _scale(self, messages: Tensor) -> Tensor:
        return messages if self.edge_scale is None else self.edge_scale * messages

    def _as_received(self, messages: Tensor) -> Tensor:
        return self._scale(messages if self.gate is None else self.at_senders(self.gate) * messages)

    def _sum_scaled_neighbours(self, x: Tensor, scales: Scales, bias: Tensor | None) -> Tensor:
        weights = x.new_ones(len(self.sender))
        for scale, end in (scales.sender, self.sender), (scales.receiver, self.receiver):
            weights = weights if scale is None else weights * scale[end]
        loop = x.new_zeros(len(x)) if scales.loop is None else scales.loop
        out = self.sum_weighted(x, weights[:, None], loop[:, None])
        out = out if scales.root is None else torch.addcmul(out, scales.root[:, None], x)
        return out if bias is None else out + bias

    def _plain_sum(self, x: Tensor) -> Tensor:
        """Σ x_u."""
        return self.sum_weights(self.at_senders(x))

    def _routes(self) -> tuple[neighbour_sum.Routes, neighbour_sum.Routes]:
        """How a kernel takes Σ x_u, and the same sum over the reversed edges."""
        return self.adjacency()

    @structural
    def adjacency(self) -> tuple[neighbour_sum.Adjacency, neighbour_sum.Adjacency]:
        """Each node's senders, and its receivers in the order of `by_sender`."""
        receivers = self.receiver.index_select(0, self.by_sender)
        return (
            neighbour_sum.Adjacency.of(self.in_degree, self.sender),
            neighbour_sum.Adjacency.of(self.out_degree, receivers),
        )
