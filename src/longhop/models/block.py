"""A backbone with what surrounds it in a layer."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any, Literal

from torch import Tensor, nn

from longhop.data.store import Store
from longhop.models.backbones import Backbone
from longhop.models.layers import MLP, Activate, Linear, Norm
from longhop.ops import Activation, Graph, Rows, evaluate, maybe_compiled, without_padding

Layout = Literal["norm_act", "act_norm", "pre_norm"]


class Layer(nn.Module, ABC):
    """What a model stacks. Built as `Layer(backbone, **options)`."""

    def forward(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Tensor, Tensor | None]:
        """Shapes: h [N, D], e [E, D]."""
        return maybe_compiled(_run)(self, h, e, graph)

    @abstractmethod
    def pending(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Rows, Tensor | None]:
        """`forward`, with the new h pending."""

    @abstractmethod
    def set_last(self, last: bool) -> None:
        """For a layer that was not built as the last, in a model whose depth changes."""

    def check(self, store: Store) -> None:
        """As `Model.check`."""


def _run(layer: Layer, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Tensor, Tensor | None]:
    """A function of the layer, so that one compilation serves all layers, however many."""
    x, e = layer.pending(h, e, graph)
    return without_padding(evaluate(x)), e


def feed_forward_mlp(width: int, activation: Activation, dropout: float) -> MLP:
    """W₂ dropout(activation(W₁ h)), twice as wide inside."""
    activate = Activate(2 * width, activation=activation, dropout=dropout)
    return MLP(Linear(width, 2 * width), activate, Linear(2 * width, width))


class FeedForward(nn.Module):
    """h ← BN(h); h ← BN(h + drop(W₂ drop(act(W₁ h)))), twice as wide inside (Luo et al. 2025)."""

    def __init__(self, width: int, *, activation: Activation, dropout: float) -> None:
        super().__init__()
        self.norm_before = Activate(width, norm="batch")
        self.mlp = feed_forward_mlp(width, activation, dropout)
        self.drop = Activate(width, dropout=dropout)
        self.norm_after = Activate(width, norm="batch")

    def pending(self, h: Rows) -> Rows:
        h = self.norm_before.pending(h)
        return self.norm_after.pending(self.drop.pending(self.mlp.pending(h), residual=h))


class Block(Layer):
    """A backbone B and what surrounds it, then the optional feed-forward part. By `layout`:

        norm_act    h ← h + dropout(activation(norm(B(h))))
        act_norm    h ← h + dropout(norm(activation(B(h))))
        pre_norm    h ← h + dropout(W dropout(activation(B(norm(h)))))

    Edge states that the backbone updates become e + dropout(activation(norm(·))), except in the
    `last` block, after which nothing reads them. Shapes: h [N, D], e [E, D].
    """

    def __init__(
        self,
        backbone: Backbone,
        width: int,
        *,
        layout: Layout,
        norm: Norm,
        activation: Activation,
        dropout: float,
        residual: bool,
        feed_forward: bool,
        last: bool = False,
    ) -> None:
        super().__init__()
        activate = partial(Activate, width, norm=norm, activation=activation, dropout=dropout)
        self.before = Activate(width, norm=norm) if layout == "pre_norm" else None
        self.backbone = backbone
        self.residual = residual
        self.after: Activate | MLP | None = None
        if layout == "norm_act":
            self.activate_nodes = activate()
        elif layout == "act_norm":
            self.after = Activate(width, activation=activation)
            self.activate_nodes = activate(activation="none")
        else:
            self.after = MLP(activate(norm="none"), Linear(width, width))
            self.activate_nodes = Activate(width, dropout=dropout)
        self.activate_edges = activate() if backbone.updates_edges and not last else None
        self.last = last
        self.feed_forward = (
            FeedForward(width, activation=activation, dropout=dropout) if feed_forward else None
        )

    def set_last(self, last: bool) -> None:
        self.last = last
        if self.activate_edges is not None:
            self.activate_edges.requires_grad_(not last)

    def pending(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Rows, Tensor | None]:
        x, new_e = self.backbone.pending(h if self.before is None else self.before(h), e, graph)
        x = x if self.after is None else self.after.pending(x)
        x = self.activate_nodes.pending(x, residual=h if self.residual else None)
        if self.activate_edges is not None and not self.last:
            e = self.activate_edges(new_e, residual=e if self.residual else None)
        return x if self.feed_forward is None else self.feed_forward.pending(x), e


def bare_block(
    backbone: Backbone, width: int, *, norm: Norm, activation: Activation, **options: Any
) -> Block:
    """h + dropout(B(h, e)), within a larger layer. Takes `Block`'s options but for the layout.

    A backbone that updates edges gets the norm and the activation before the dropout, as they do.
    """
    if not backbone.updates_edges:
        norm = activation = "none"
    style: dict[str, Any] = {"norm": norm, "activation": activation}
    return Block(backbone, width, layout="norm_act", feed_forward=False, **style, **options)
