"""Ops that are written down first and then run together."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Union

from torch import Tensor, nn

from longhop.ops.activation import Activation, activate
from longhop.ops.attention import PairBias, attention
from longhop.ops.cpu import activation as cpu_activation
from longhop.ops.cpu import attention as cpu_attention
from longhop.ops.cpu import narrow_mlp
from longhop.ops.cpu.chain import Chain, Link, Step, Tensors
from longhop.ops.cpu.runtime import has_kernel
from longhop.ops.graph import Graph, Scales
from longhop.ops.linear import Layer, linear, mlp
from longhop.ops.pattern import Pattern, Segments
from longhop.ops.rows import factors_of

Rows = Union[Tensor, "Pending"]  # [N, D]


class _Stage(Protocol):
    def run(self, x: Tensor, residual: Tensor | None) -> Tensor:
        """The op itself."""

    def step(self, rows: int) -> tuple[Step, Tensors] | None:
        """Its kernel and that one's parameters, if it has one."""


class Pending(NamedTuple):
    """residual + stage(source), for `evaluate`. It gives the same result as the ops one by one.

    Where all of them have kernels, they make a single node for autograd.
    """

    stage: _Stage
    source: Rows
    residual: Rows | None = None


class _MLP(NamedTuple):
    layers: tuple[Layer, ...]

    def run(self, x: Tensor, residual: Tensor | None) -> Tensor:
        return activate(mlp(x, self.layers), residual=residual)

    def step(self, rows: int) -> tuple[Step, Tensors] | None:
        weights, _, activations = zip(*self.layers, strict=True)
        if not narrow_mlp.fits(rows, weights, activations):
            return None
        return narrow_mlp.NarrowMLP(activations), [p for layer in self.layers for p in layer[:2]]


class _Activate(NamedTuple):
    activation: Activation
    norm: nn.BatchNorm1d | None
    dropout: float

    def run(self, x: Tensor, residual: Tensor | None) -> Tensor:
        return activate(x, self.activation, norm=self.norm, dropout=self.dropout, residual=residual)

    def step(self, rows: int) -> tuple[Step, Tensors]:
        return cpu_activation.Activate(*self), cpu_activation.parameters_of(self.norm)


class _Attention(NamedTuple):
    pattern: Pattern | Segments
    heads: int
    dropout: float
    bias: PairBias | None

    def run(self, x: Tensor, residual: Tensor | None) -> Tensor:
        return attention(x, self.pattern, self.heads, dropout=self.dropout, bias=self.bias)

    def step(self, rows: int) -> tuple[Step, Tensors]:
        assert isinstance(self.pattern, Pattern)
        table, codes = self.bias or (None, None)
        return cpu_attention.Attention(self.pattern, self.heads, self.dropout, codes), [table]


class _ReluSum(NamedTuple):
    graph: Graph
    e: Tensor
    root: float
    bias: Tensor | None

    def run(self, x: Tensor, residual: Tensor | None) -> Tensor:
        return self.graph.sum_relu_messages(x, self.e, self.root, self.bias)

    def step(self, rows: int) -> tuple[Step, Tensors] | None:
        return self.graph.relu_sum_step(self.e, self.root, self.bias)


class _NeighbourSum(NamedTuple):
    graph: Graph
    scales: Scales
    bias: Tensor | None

    def run(self, x: Tensor, residual: Tensor | None) -> Tensor:
        return self.graph.sum_neighbours(x, self.scales, self.bias)

    def step(self, rows: int) -> tuple[Step, Tensors] | None:
        return self.graph.sum_step(self.scales, self.bias)


class _Call(NamedTuple):
    function: Callable[[Tensor], Tensor]

    def run(self, x: Tensor, residual: Tensor | None) -> Tensor:
        return self.function(x)

    def step(self, rows: int) -> None:
        return None


def _then(stage: _Stage, x: Rows, residual: Rows | None = None) -> Rows:
    """Without kernels nothing is gained by waiting, so it runs at once."""
    if isinstance(x, Pending) or has_kernel(x):
        return Pending(stage, x, residual)
    return stage.run(x, None if residual is None else evaluate(residual))


def then_linear(x: Rows, weight: Tensor, bias: Tensor | None) -> Rows:
    if isinstance(x, Pending) and isinstance(x.stage, _MLP) and x.residual is None:
        return Pending(_MLP((*x.stage.layers, (weight, bias, "none"))), x.source)
    if isinstance(x, Tensor) and has_kernel(x) and factors_of(x):
        return linear(x, weight, bias)  # of the table's few rows
    return _then(_MLP(((weight, bias, "none"),)), x)


def then_activate(
    x: Rows,
    activation: Activation = "none",
    *,
    norm: nn.BatchNorm1d | None = None,
    dropout: float = 0.0,
    residual: Rows | None = None,
) -> Rows:
    if norm is None and dropout == 0:
        if activation == "none" and residual is None:
            return x
        if isinstance(x, Pending) and isinstance(x.stage, _MLP) and x.residual is None:
            *earlier, (weight, bias, last) = x.stage.layers
            # Its kernel finds the slope from the result, so that takes one or the other.
            if (
                last == "none"
                and activation != "gelu"
                and (activation == "none" or residual is None)
            ):
                return Pending(_MLP((*earlier, (weight, bias, activation))), x.source, residual)
    return _then(_Activate(activation, norm, dropout), x, residual)


def then_attention(
    qkv: Rows,
    pattern: Pattern | Segments,
    heads: int,
    *,
    dropout: float,
    bias: PairBias | None = None,
) -> Rows:
    return _then(_Attention(pattern, heads, dropout, bias), qkv)


def then_relu_sum(
    x: Rows, graph: Graph, e: Tensor, root: float = 0.0, bias: Tensor | None = None
) -> Rows:
    return _then(_ReluSum(graph, e, root, bias), x)


def then_neighbour_sum(
    x: Rows, graph: Graph, scales: Scales | None = None, bias: Tensor | None = None
) -> Rows:
    if graph.gate is not None or graph.edge_scale is not None:  # or no chain could form around it
        return graph.sum_neighbours(evaluate(x), scales, bias)
    return _then(_NeighbourSum(graph, scales or Scales(), bias), x)


def then_call(x: Rows, function: Callable[[Tensor], Tensor]) -> Rows:
    """Any other function that keeps the rows."""
    return _then(_Call(function), x)


def evaluate(x: Rows) -> Tensor:
    """Something pending that two evaluations share runs twice, so evaluate it first."""
    if not isinstance(x, Pending):
        return x
    leaves: dict[int, Tensor] = {}
    nodes: dict[int, Pending] = {}
    _collect(x, leaves, nodes)
    if len(nodes) > 1 and (chain := _chain(leaves, nodes)):
        return Chain.apply(*chain)
    last_use = {id(part): key for key, node in nodes.items() for part in node[1:]}
    for key, (stage, source, residual) in nodes.items():
        leaves[key] = stage.run(leaves[id(source)], leaves.get(id(residual)))
        for part in id(source), id(residual):
            if last_use[part] == key:
                leaves.pop(part, None)
    return leaves[id(x)]


def _collect(x: Rows, leaves: dict[int, Tensor], nodes: dict[int, Pending]) -> None:
    """Each node after those that it reads."""
    if not isinstance(x, Pending):
        leaves[id(x)] = x
    elif id(x) not in nodes:
        if x.residual is not None:
            _collect(x.residual, leaves, nodes)
        _collect(x.source, leaves, nodes)
        nodes[id(x)] = x


def _chain(leaves: dict[int, Tensor], nodes: dict[int, Pending]) -> list[object] | None:
    tensors: list[Tensor | None] = list(leaves.values())
    if not has_kernel(*tensors):
        return None
    rows, steps = next(iter(leaves.values())).shape[0], []
    for node in nodes.values():
        if (found := node.stage.step(rows)) is None:
            return None
        steps.append((found[0], node, slice(len(tensors), len(tensors) + len(found[1]))))
        tensors += found[1]
    place = {key: number for number, key in enumerate(leaves)}
    place |= {key: number for number, key in enumerate(nodes, len(tensors))}
    links = [Link(s, place[id(n.source)], place.get(id(n.residual)), own) for s, n, own in steps]
    return [links, *tensors]
