"""Graph structure and the hot primitives.

Each primitive has a plain-torch definition that runs on any device and in any precision, and
hands float32 CPU tensors to a kernel in `cpu/`.

Shape letters, here and in the models: N nodes, E edges, G graphs, D channels, H heads.
"""

from longhop.ops.activation import Activation, activate
from longhop.ops.attention import PairBias, attention
from longhop.ops.distances import hop_distances
from longhop.ops.graph import Graph, Scales
from longhop.ops.line_graph import Backtracking, LineGraph
from longhop.ops.linear import linear, mlp
from longhop.ops.linear_attention import linear_attention
from longhop.ops.norms import squared_norms
from longhop.ops.pattern import Pattern, expand, offsets
from longhop.ops.pending import (
    Rows,
    evaluate,
    then_activate,
    then_attention,
    then_call,
    then_linear,
    then_relu_sum,
)
from longhop.ops.rows import gather, lookup, scatter_max, scatter_sum

__all__ = [
    "Activation",
    "Backtracking",
    "Graph",
    "LineGraph",
    "PairBias",
    "Pattern",
    "Rows",
    "Scales",
    "activate",
    "attention",
    "evaluate",
    "expand",
    "gather",
    "hop_distances",
    "linear",
    "linear_attention",
    "lookup",
    "mlp",
    "offsets",
    "scatter_max",
    "scatter_sum",
    "squared_norms",
    "then_activate",
    "then_attention",
    "then_call",
    "then_linear",
    "then_relu_sum",
]
