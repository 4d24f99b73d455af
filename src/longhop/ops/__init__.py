"""Graph structure and the hot primitives.

Each primitive has a plain-torch definition that runs on any device and in any precision, and
hands float32 CPU tensors to a kernel in `cpu/`.

Shape letters, here and in the models: N nodes, E edges, G graphs, D channels, H heads,
W walks, L positions in a walk.
"""

from longhop.ops.activation import Activation, activate
from longhop.ops.attention import PairBias, attention
from longhop.ops.convolution import convolve
from longhop.ops.distances import hop_distances
from longhop.ops.graph import Graph, Scales
from longhop.ops.hashing import derive
from longhop.ops.keys import chance, node_keys
from longhop.ops.line_graph import Backtracking, LineGraph
from longhop.ops.linear import linear, mlp
from longhop.ops.linear_attention import linear_attention
from longhop.ops.modes import NeedsOwnShapeError, maybe_compiled, plainly, without_padding
from longhop.ops.norms import squared_norms
from longhop.ops.padded_graph import PaddedGraph
from longhop.ops.pattern import Pattern, Segments
from longhop.ops.pending import (
    Rows,
    evaluate,
    then_activate,
    then_attention,
    then_call,
    then_linear,
    then_neighbour_sum,
    then_relu_sum,
)
from longhop.ops.rows import constant, factors_of, gather, lookup, scatter_max, scatter_sum
from longhop.ops.runs import expand, offsets
from longhop.ops.scan import selective_scan
from longhop.ops.walks import MAX_WINDOW, Walks, count_walks, distinct_pairs, sample_walks

__all__ = [
    "MAX_WINDOW",
    "Activation",
    "Backtracking",
    "Graph",
    "LineGraph",
    "NeedsOwnShapeError",
    "PaddedGraph",
    "PairBias",
    "Pattern",
    "Rows",
    "Scales",
    "Segments",
    "Walks",
    "activate",
    "attention",
    "chance",
    "constant",
    "convolve",
    "count_walks",
    "derive",
    "distinct_pairs",
    "evaluate",
    "expand",
    "factors_of",
    "gather",
    "hop_distances",
    "linear",
    "linear_attention",
    "lookup",
    "maybe_compiled",
    "mlp",
    "node_keys",
    "offsets",
    "plainly",
    "sample_walks",
    "scatter_max",
    "scatter_sum",
    "selective_scan",
    "squared_norms",
    "then_activate",
    "then_attention",
    "then_call",
    "then_linear",
    "then_neighbour_sum",
    "then_relu_sum",
    "without_padding",
]
