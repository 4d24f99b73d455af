"""float32 runs the kernels and float64 the plain definitions; both must match dense formulas."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import example, given
from hypothesis import strategies as st
from support.compare import assert_same_function
from support.graphs import AWKWARD, adjacency, multigraphs

from longhop.ops import Graph, Scales, lookup

pytestmark = pytest.mark.parametrize("dtype", [torch.float32, torch.float64])


def on_all_graphs(test):
    for graph in AWKWARD.values():
        test = example(case=graph, width=35)(test)
    return given(case=multigraphs(), width=st.sampled_from([1, 7, 16, 32, 50]))(test)


def incidence(case):
    """The graph, and matrices [E, N] that pick each edge's sender and receiver."""
    size, edge_index = case
    graph, order = Graph.from_edge_index(edge_index, size)
    return graph, *(F.one_hot(ends[order], size).double() for ends in edge_index)


@on_all_graphs
def test_sum_neighbours(dtype, case, width):
    graph, size = incidence(case)[0], case[0]
    sender, receiver, root = factors = torch.rand(3, size).double()
    scales = Scales(*factors.to(dtype))
    matrix = receiver[:, None] * adjacency(*case).T * sender + root.diag()
    assert_same_function(
        lambda x, b: (graph.sum_neighbours(x, scales, b), graph.sum_neighbours(x)),
        lambda x, b: (matrix @ x + b, adjacency(*case).T @ x),
        torch.randn(size, width), torch.randn(width), dtype=dtype,
    )  # fmt: skip


@on_all_graphs
def test_gathers_and_message_sum(dtype, case, width):
    graph, senders, receivers = incidence(case)
    assert_same_function(
        lambda x, m: (graph.at_senders(x), graph.at_receivers(x), graph.sum_messages(m)),
        lambda x, m: (senders @ x, receivers @ x, receivers.T @ m),
        torch.randn(case[0], width), torch.randn(len(senders), width), dtype=dtype,
    )  # fmt: skip


@on_all_graphs
def test_sum_relu_messages(dtype, case, width):
    graph, senders, receivers = incidence(case)
    kind = torch.randint(2, (len(senders),))
    assert_same_function(
        lambda x, e, t: (
            graph.sum_relu_messages(x, e, 1.5),
            graph.sum_relu_messages(x, lookup(t, kind)),
            graph.with_edge_rows(kind).sum_relu_messages(x, t),
        ),
        lambda x, e, t: (
            1.5 * x + receivers.T @ (senders @ x + e).relu(),
            *[receivers.T @ (senders @ x + t[kind]).relu()] * 2,
        ),
        torch.randn(case[0], width), torch.randn(len(senders), width), torch.randn(2, width),
        dtype=dtype,
    )  # fmt: skip


@pytest.mark.parametrize("used", [slice(2), slice(1), slice(1, 2)], ids=["both", "nodes", "edges"])
@on_all_graphs
def test_sum_gated_messages(dtype, used, case, width):
    graph, senders, receivers = incidence(case)

    def formula(x, e):
        scores = receivers @ x[:, 2] + senders @ x[:, 3] + e
        total = receivers.T @ (scores.sigmoid() * (senders @ x[:, 1]))
        return (x[:, 0] + total / (receivers.T @ scores.sigmoid() + 1e-6), scores)[used]

    inputs = torch.randn(case[0], 4, width), 3 * torch.randn(len(senders), width)
    assert_same_function(
        lambda *x: graph.sum_gated_messages(*x)[used], formula, *inputs, dtype=dtype
    )


def test_wrong_shapes_are_refused(dtype):
    graph = incidence(AWKWARD["path"])[0]
    x, e = torch.zeros(4, 8, dtype=dtype), torch.zeros(6, 8, dtype=dtype)
    for call in (
        lambda: graph.sum_neighbours(x[:2]),
        lambda: graph.sum_relu_messages(x, e[:5]),
        lambda: graph.sum_messages(e[:5]),
        lambda: Graph.from_edge_index(torch.tensor([[0], [4]]), 4),
    ):
        with pytest.raises((ValueError, IndexError, RuntimeError)):
            call()


@on_all_graphs
def test_sum_weighted(dtype, case, width):
    graph, senders, receivers = incidence(case)

    def formula(x, weights, loop):
        weights, loop = (w.repeat_interleave(width, dim=1) for w in (weights, loop))
        return loop * x + receivers.T @ (weights * (senders @ x))

    inputs = torch.randn(case[0], 2 * width), torch.randn(len(senders), 2), torch.randn(case[0], 2)
    assert_same_function(graph.sum_weighted, formula, *inputs, dtype=dtype)


@on_all_graphs
def test_a_filter_multiplies_messages_but_neither_roots_nor_normalisers(dtype, case, width):
    graph, senders, receivers = incidence(case)
    factors = torch.rand(4, case[0]).double()
    sender, receiver, root, loop = factors[:, :, None]

    def filtered(gate, x, e):
        view, h = graph.filtered(gate), x[:, 0]
        return (
            view.sum_neighbours(h, Scales(*factors.to(dtype))),
            view.sum_messages(e),
            view.sum_weights(e),
            view.sum_relu_messages(h, e, 1.5),
            *view.sum_gated_messages(x, e),
            graph.sum_neighbours(h, Scales(*factors.to(dtype))),
        )

    def formula(gate, x, e):
        def total(messages):
            return receivers.T @ ((senders @ gate) * messages)

        h, scores = x[:, 0], receivers @ x[:, 2] + senders @ x[:, 3] + e
        normaliser = receivers.T @ scores.sigmoid() + 1e-6
        return (
            root * h + loop * gate * h + receiver * total(senders @ (sender * h)),
            total(e),
            receivers.T @ e,
            1.5 * h + total((senders @ h + e).relu()),
            h + total(scores.sigmoid() * (senders @ x[:, 1])) / normaliser,
            scores,
            (root + loop) * h + receiver * (receivers.T @ senders @ (sender * h)),
        )

    inputs = torch.rand(case[0], width), torch.randn(case[0], 4, width)
    assert_same_function(filtered, formula, *inputs, torch.randn(len(senders), width), dtype=dtype)


@on_all_graphs
def test_a_scale_multiplies_each_edges_message(dtype, case, width):
    graph, senders, receivers = incidence(case)
    factors = torch.rand(4, case[0]).double()
    sender, receiver, root, loop = factors[:, :, None]

    def scaled(scale, gate, x, e):
        view, h = graph.scaled(scale).filtered(gate), x[:, 0]
        return (
            view.sum_neighbours(h, Scales(*factors.to(dtype))),
            view.sum_messages(e),
            view.sum_weights(e),
            view.sum_relu_messages(h, e),
            view.sum_gated_messages(x, e)[0],
            view.sum_weighted(h, e[:, :1], h[:, :1]),
        )

    def formula(scale, gate, x, e):
        def total(messages):
            return receivers.T @ (scale * (senders @ gate) * messages)

        h, weights = x[:, 0], (receivers @ x[:, 2] + senders @ x[:, 3] + e).sigmoid()
        return (
            root * h + loop * gate * h + receiver * total(senders @ (sender * h)),
            total(e),
            receivers.T @ e,
            total((senders @ h + e).relu()),
            h + total(weights * (senders @ x[:, 1])) / (receivers.T @ weights + 1e-6),
            h[:, :1] * gate * h + total(e[:, :1] * (senders @ h)),
        )

    inputs = torch.rand(len(senders), 1), torch.rand(case[0], width), torch.randn(case[0], 4, width)
    assert_same_function(scaled, formula, *inputs, torch.randn(len(senders), width), dtype=dtype)


def summaries(graph, messages):
    def summary(own):
        if len(own) < 2:
            return torch.stack([own.sum(dim=0)] * 3 + [0 * own.sum(dim=0)])
        varies = own.amax(dim=0) > own.amin(dim=0)
        std = (own.var(dim=0, correction=0) + ~varies).sqrt() * varies
        return torch.stack([own.mean(dim=0), own.amin(dim=0), own.amax(dim=0), std])

    return torch.stack([summary(own) for own in messages.split(graph.in_degree.tolist())])


@on_all_graphs
def test_summaries_with_ties(dtype, case, width):
    graph, senders, receivers = incidence(case)
    assert_same_function(
        lambda m, a, b: (graph.summarise_messages(m), graph.summarise_neighbours(a, b)),
        lambda m, a, b: (summaries(graph, m), summaries(graph, senders @ a + receivers @ b)),
        torch.randn(len(senders), width).round(), *torch.randn(2, case[0], width).round(),
        dtype=dtype,
    )  # fmt: skip
