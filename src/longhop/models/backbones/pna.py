from typing import Annotated, Literal

import torch
from annotated_types import MinLen
from torch import Tensor

from longhop import ops
from longhop.data.schema import Schema
from longhop.models.backbones.base import Backbone
from longhop.models.layers import Linear
from longhop.ops import Graph

Aggregator = Literal["mean", "min", "max", "std", "sum"]
Scaler = Literal["identity", "amplification", "attenuation"]

_SUMMARY: tuple[Aggregator, ...] = "mean", "min", "max", "std"


class PNA(Backbone):
    """W₃ (W₂ [h_v, s(d_v) ⊕ m_uv for each scaler s and aggregator ⊕]) (Corso et al. 2020).

    m_uv = W₁ [h_v, h_u, W_e e_uv]. Amplification is log(d + 1) / δ and attenuation its inverse,
    where δ is the training graphs' mean of log(d + 1). Shapes: h [N, D], e [E, D].
    """

    edge_tensors = 2

    def __init__(
        self,
        width: int,
        has_edge_features: bool = False,
        *,
        use_edges: bool = True,
        aggregators: Annotated[tuple[Aggregator, ...], MinLen(1)] = _SUMMARY,
        scalers: Annotated[tuple[Scaler, ...], MinLen(1)] = (
            "identity",
            "amplification",
            "attenuation",
        ),
    ) -> None:
        super().__init__()
        self.reads_edges = use_edges and has_edge_features
        self.aggregators, self.scalers, self.delta = tuple(aggregators), scalers, 1.0
        self.edges = Linear(width, width) if self.reads_edges else None
        self.message = Linear((2 + self.reads_edges) * width, width)
        self.update = Linear((1 + len(scalers) * len(aggregators)) * width, width)
        self.out = Linear(width, width)

    def adapt(self, schema: Schema) -> None:
        self.delta = schema.mean_log_degree or 1.0

    def forward(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Tensor, None]:
        # Linear maps are merged, and applied to nodes before those are spread over the edges.
        width = h.shape[1]
        to_receiver, to_sender, *to_edge = self.message.weight.split(width, dim=1)
        sent, received = ops.linear(h, to_sender), ops.linear(h, to_receiver, self.message.bias)
        if self.edges is not None and e is not None:
            weight, bias = to_edge[0] @ self.edges.weight, to_edge[0] @ self.edges.bias
            messages = graph.at_receivers(received) + graph.at_senders(sent)
            summary = graph.summarise_messages(messages + ops.linear(e, weight, bias))
        else:
            summary = graph.summarise_neighbours(sent, received)
        degree = graph.in_degree[:, None]
        if self.aggregators != _SUMMARY:
            found = dict(zip(_SUMMARY, summary.unbind(dim=1), strict=True))
            found["sum"] = degree * found["mean"]
            summary = torch.stack([found[name] for name in self.aggregators], dim=1)
        summary = summary.flatten(1)
        own, *by_scaler = (self.out.weight @ self.update.weight).split(
            [width] + [summary.shape[1]] * len(self.scalers), dim=1
        )
        out = ops.linear(h, own, self.out(self.update.bias))
        log_degree = degree.clamp(min=1).to(self.out.weight.dtype).log1p() / self.delta
        for scaler, weight in zip(self.scalers, by_scaler, strict=True):
            term = ops.linear(summary, weight)
            if scaler == "identity":
                out = out + term
            else:
                scale = log_degree if scaler == "amplification" else 1 / log_degree
                out = torch.addcmul(out, scale, term)
        return out, None
