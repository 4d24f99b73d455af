"""The encodings' statistics against dense float64 formulas."""

from dataclasses import replace

import networkx as nx
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from support.compare import assert_near
from support.graphs import AWKWARD, case_of, multigraphs, samples_of, store_of, with_statistics
from torch_geometric.data import Data
from torch_geometric.transforms import LocalDegreeProfile

from longhop.data import spectra
from longhop.data.encodings import (
    DegreeProfile,
    HeatDiagonal,
    LaplacianEigenpairs,
    ReturnProbabilities,
    random_walk,
)
from longhop.errors import UserError

GRID = case_of(nx.grid_2d_graph(10, 15))
LARGER = {  # over the thresholds that `_sparse` sets
    "torus": case_of(nx.grid_2d_graph(15, 15, periodic=True)),
    "path": case_of(nx.path_graph(300)),
    "star": case_of(nx.star_graph(200)),
    "few components": case_of(nx.random_geometric_graph(250, 0.105, seed=1)),
    "many components": case_of(nx.random_geometric_graph(250, 0.05, seed=1)),
    "expander": case_of(nx.random_regular_graph(6, 300, seed=1)),
    "directed": (200, torch.randint(200, (2, 700), generator=torch.Generator().manual_seed(0))),
    "edgeless": (150, torch.zeros(2, 0, dtype=torch.long)),
}
weighted_or_not = pytest.mark.parametrize("weighted", [False, True])


def on_all_graphs(test):
    drawn = given(graphs=st.lists(multigraphs(), min_size=1, max_size=4))(test)
    return weighted_or_not(example(graphs=[*AWKWARD.values(), GRID])(drawn))


@pytest.fixture
def _sparse(monkeypatch):
    monkeypatch.setattr(random_walk, "_SMALL", 100)
    monkeypatch.setattr(spectra, "_DENSE_NODES", 100)
    monkeypatch.setattr(spectra, "_DENSE_CORE", 60)


def cases(graphs, statistic, weighted):
    """Each graph's matrix A, and its batch. Some weights are zero."""
    weights = [torch.randint(6, e.shape[1:]) / 2 if weighted else None for _, e in graphs]
    samples = [replace(s, edge_weights=w) for s, w in zip(samples_of(graphs), weights, strict=True)]
    store = with_statistics(store_of(samples), [statistic])
    for number, ((size, edges), own) in enumerate(zip(graphs, weights, strict=True)):
        own = torch.ones(edges.shape[1]) if own is None else own
        matrix = torch.zeros(size, size).index_put(tuple(edges), own, accumulate=True)
        yield matrix.double(), store.batch(torch.tensor([number]))


def laplacian_of(matrix):
    symmetric = torch.maximum(matrix, matrix.T)
    return symmetric.sum(dim=1).diag() - symmetric


def assert_return_probabilities(graphs, steps, weighted):
    statistic = ReturnProbabilities(steps)
    for matrix, batch in cases(graphs, statistic, weighted):
        walk = (matrix / matrix.sum(dim=1, keepdim=True)).nan_to_num()
        powers = [walk.matrix_power(k).diag() for k in range(1, steps + 1)]
        assert_near(statistic.read(batch), torch.stack(powers, dim=1))


def assert_eigenpairs(graphs, weighted):
    statistic = LaplacianEigenpairs(7)
    for matrix, batch in cases(graphs, statistic, weighted):
        laplacian, real = laplacian_of(matrix), min(7, len(matrix))
        values, vectors = statistic.values(batch)[0].double(), statistic.vectors(batch).double()
        assert_near(values[:real], torch.linalg.eigvalsh(laplacian)[:real])
        assert not values[real:].any()
        assert_near(laplacian @ vectors, vectors * values)
        assert_near(vectors.T @ vectors, statistic.exists(batch)[0].double().diag())


@on_all_graphs
def test_rwse_is_the_diagonal_of_the_walk_matrix_powers(weighted, graphs):
    assert_return_probabilities(graphs, 7, weighted)


@pytest.mark.usefixtures("_sparse")
@weighted_or_not
@pytest.mark.parametrize("steps", [1, 6, 7])
def test_rwse_of_large_graphs_beside_small_ones(steps, weighted):
    assert_return_probabilities([*LARGER.values(), *AWKWARD.values()], steps, weighted)


@on_all_graphs
def test_the_lowest_eigenpairs(weighted, graphs):
    assert_eigenpairs(graphs, weighted)


@pytest.mark.usefixtures("_sparse")
@weighted_or_not
@pytest.mark.parametrize("name", LARGER)
def test_the_lowest_eigenpairs_of_large_graphs(name, weighted):
    assert_eigenpairs([LARGER[name]], weighted)


@on_all_graphs
def test_heat_is_the_diagonal_of_the_matrix_exponential(weighted, graphs):
    statistic = HeatDiagonal((0.5, 3))
    for matrix, batch in cases(graphs, statistic, weighted):
        heat = [(-t * laplacian_of(matrix)).matrix_exp().diag() for t in statistic.times]
        assert_near(statistic.read(batch), torch.stack(heat, dim=1))


@on_all_graphs
def test_the_degree_profile(weighted, graphs):
    found = cases(graphs, DegreeProfile(), weighted)
    for (size, edges), (matrix, batch) in zip(graphs, found, strict=True):
        degree, expected = matrix.sum(dim=1), torch.zeros(size, 5).double()
        for u in edges[0].unique():
            around = degree[edges[1, edges[0] == u]]
            row = degree[u], around.min(), around.max(), around.mean(), around.std(correction=0)
            expected[u] = torch.stack(row)
        assert_near(DegreeProfile().read(batch), expected)
        if not weighted:
            assert_near(
                LocalDegreeProfile()(Data(edge_index=edges, num_nodes=size)).x, expected, 1e-3
            )


@pytest.mark.parametrize("statistic", [HeatDiagonal((1,)), LaplacianEigenpairs(1000)])
def test_a_graph_past_the_limit_is_refused(statistic):
    store = store_of(samples_of([(20_001, torch.zeros(2, 0, dtype=torch.long))], features="none"))
    with pytest.raises(UserError, match=r"one of 20,001\..*se encoding=rwse"):
        statistic.check(store)


def test_walks_are_refused_only_where_they_spread(monkeypatch):
    monkeypatch.setattr(random_walk, "_MAX_OPERATIONS", 3e8)
    graphs = nx.cycle_graph(3000), nx.random_regular_graph(4, 3000, seed=0)
    ring, expander = (store_of(samples_of([case_of(graph)])) for graph in graphs)
    ReturnProbabilities(20).check(ring)
    with pytest.raises(UserError, match=r"3,000 nodes.*encoding=degree"):
        ReturnProbabilities(20).check(expander)


@pytest.mark.parametrize("weight", [-1.0, float("nan"), float("inf")])
def test_an_impossible_weight_is_refused(weight):
    (sample,) = samples_of([(2, torch.tensor([[0], [1]]))])
    with pytest.raises(UserError, match="weight"):
        store_of([replace(sample, edge_weights=[weight])])
