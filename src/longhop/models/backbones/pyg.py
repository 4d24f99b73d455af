"""Any of PyG's layers as a backbone."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from longhop import ops
from longhop.errors import UserError
from longhop.models.backbones.base import Backbone
from longhop.models.backbones.rehearsal import refuse_unless_local
from longhop.ops import Graph


class PyG(Backbone):
    """layer(h, edge_index), or layer(h, edge_index, edge_attr=e). Shapes: h [N, D], e [E, D].

    `layer` is a class, or a `partial` of one. The sizes that it lacks follow from the width. With
    `use_edges`, a layer that has an `edge_dim` gets the data's edge features.
    """

    def __init__(
        self,
        width: int,
        has_edge_features: bool = False,
        *,
        layer: Callable[..., nn.Module],
        use_edges: bool = True,
    ) -> None:
        super().__init__()
        layer = partial(layer)
        self.name = layer.func.__name__
        try:
            options = _options(layer, width, use_edges and has_edge_features)
            self.layer = layer(**options)
        except Exception as error:  # a foreign layer raises nearly any type
            raise UserError(
                f"Cannot build {self.name}: {error}. Set its arguments with "
                "+model.backbone.layer.NAME=VALUE."
            ) from error
        if any(map(nn.parameter.is_lazy, self.parameters())):
            raise UserError(f"{self.name} needs its sizes at once. Replace -1 by {width}.")
        edge_attr = inspect.signature(self.layer.forward).parameters.get("edge_attr")
        self.reads_edges = edge_attr is not None and (
            options.get("edge_dim") is not None or edge_attr.default is edge_attr.empty
        )
        refuse_unless_local(self, width)

    def describe(self) -> str:
        return self.name

    def forward(self, h: Tensor, e: Tensor | None, graph: Graph) -> tuple[Tensor, None]:
        edge_attr = {"edge_attr": e} if self.reads_edges else {}
        with _filtering(self.layer, graph):
            return self.layer(h, graph.edge_index(), **edge_attr), None


def _options(layer: partial[nn.Module], width: int, has_edges: bool) -> dict[str, Any]:
    options = {k: v() if isinstance(v, partial) else v for k, v in layer.keywords.items()}
    takes = inspect.signature(layer.func).parameters
    chosen = {name: parameter.default for name, parameter in takes.items()} | options
    sizes = dict.fromkeys(("in_channels", "out_channels", "channels"), width)
    if chosen.get("concat") is True and "heads" in chosen:
        sizes["out_channels"] = width // chosen["heads"]
    if has_edges:
        sizes["edge_dim"] = width
    return {name: size for name, size in sizes.items() if name in takes} | options


@contextmanager
def _filtering(layer: nn.Module, graph: Graph) -> Iterator[None]:
    """Multiply each message by its sender's gate, also along edges that the layer adds.

    Those have no scale.
    """
    from torch_geometric.nn import MessagePassing  # slow to import

    edges: list[Tensor] = []

    def note_edges(module: MessagePassing, inputs: Any) -> None:
        edges.append(inputs[0] if module.flow == "source_to_target" else inputs[0].flip(0))

    def multiply(_: MessagePassing, __: Any, messages: Tensor) -> Tensor:
        if graph.gate is not None:
            messages = messages * ops.gather(graph.gate, edges[-1][0]).view_as(messages)
        if graph.edge_scale is not None and len(graph.edge_scale):
            scale = _at_edges(graph.edge_scale, graph, edges[-1])
            messages = (messages.flatten(1) * scale).view_as(messages)
        return messages

    with ExitStack() as hooks:
        for module in (
            layer.modules() if graph.gate is not None or graph.edge_scale is not None else ()
        ):
            if isinstance(module, MessagePassing):
                hooks.enter_context(module.register_propagate_forward_pre_hook(note_edges))
                hooks.enter_context(module.register_message_forward_hook(multiply))
        yield


def _at_edges(scale: Tensor, graph: Graph, edge_index: Tensor) -> Tensor:
    """The scales of the graph's edges, for a list that a layer may have reordered or extended."""
    keys, order = (graph.sender * graph.num_nodes + graph.receiver).sort()
    wanted = edge_index[0] * graph.num_nodes + edge_index[1]
    found = torch.searchsorted(keys, wanted).clamp(max=len(keys) - 1)
    return torch.where((keys[found] == wanted)[:, None], scale[order[found]], 1)
