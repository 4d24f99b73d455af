"""Where a backbone departs from PyG, or PyG has no layer for it."""

import torch
from hypothesis import given
from support.compare import assert_same_function
from support.graphs import adjacency, multigraphs

from longhop.models.backbones import GCN, GIN
from longhop.ops import Graph


@given(multigraphs())
def test_gcn_without_self_loops_hears_nodes_that_receive_nothing(case):
    size, edge_index = case
    layer, graph = GCN(6, self_loops=False), Graph.from_edge_index(edge_index, size)[0]
    matrix = adjacency(*case).T
    degree = matrix.sum(dim=1).clamp(min=1)
    normalised = matrix / (degree[:, None] * degree).sqrt()
    assert_same_function(
        lambda h: layer(h, None, graph)[0],
        lambda h: normalised @ h @ layer.linear.weight.double().T,
        torch.randn(size, 6),
    )


def test_a_block_runs_the_forward_of_a_subclass():
    class Doubled(GIN):
        def forward(self, h, e, graph):
            return 2 * super().forward(h, e, graph)[0], None

    layer, h = Doubled(4), torch.randn(3, 4)
    graph = Graph.from_edge_index(torch.tensor([[0], [1]]), 3)[0]
    assert torch.equal(layer.pending(h, None, graph)[0], 2 * GIN.forward(layer, h, None, graph)[0])
