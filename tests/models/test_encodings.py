"""The encodings' networks, what they can tell apart, and how they reach each model."""

from dataclasses import replace

import networkx as nx
import pytest
import torch
import torch.nn.functional as F
from support.compare import assert_near
from support.graphs import AWKWARD, adjacency, case_of, samples_of, store_of, with_statistics
from support.workspace import BACKBONES, ENCODINGS, compose
from torch import nn

from longhop.errors import UserError
from longhop.models import Eigenvalues, EigenvectorDistance, LapPE, SignNet, StructureDifference
from longhop.training.experiment import Experiment

GRAPHS = [*AWKWARD.values(), case_of(nx.grid_2d_graph(4, 5))]


def batch_for(encoding, graphs=GRAPHS):
    store = with_statistics(store_of(samples_of(graphs)), [encoding.statistic])
    return store.batch(store.split("train"))


def each_graph(encoding):
    """Its result in a batch, and its eigenpairs without their padding."""
    batch = batch_for(encoding)
    sizes, values = batch.sizes.tolist(), encoding.statistic.values(batch).double()
    out, vectors = (x.split(sizes) for x in (encoding(batch), encoding.statistic.vectors(batch)))
    encoding.double()
    return [(out[g], values[g, :n], vectors[g][:, :n].double()) for g, n in enumerate(sizes)]


def by_torch(mlp, x):
    """Linear, an optional batch norm, ReLU, linear."""
    first, between, last = list(mlp)[:3]
    x = F.linear(x, first.weight, first.bias)
    return F.linear((between.batch_norm or nn.Identity())(x).relu(), last.weight, last.bias)


@pytest.mark.parametrize("network", ["deepset", "transformer"])
def test_lappe_sums_over_the_pairs_that_a_graph_has(network):
    encoding, layers = LapPE(vectors=5, network=network).eval(), []
    for block in encoding.layers:
        layer = nn.TransformerEncoderLayer(16, 4, 32, 0, batch_first=True).double()
        order = layer.self_attn, layer.norm1, layer.linear1, layer.linear2, layer.norm2
        weights = nn.utils.parameters_to_vector(block.parameters()).double()
        nn.utils.vector_to_parameters(weights, nn.ModuleList(order).parameters())
        layers.append(layer)
    assert len(layers) == (2 if network == "transformer" else 0)
    for out, values, vectors in each_graph(encoding):
        z = by_torch(encoding.network, torch.stack([vectors, values.expand_as(vectors)], 2)).relu()
        assert_near(out, nn.Sequential(*layers)(z).sum(dim=1))


def test_lappe_flips_signs_in_training_only():
    encoding = LapPE(vectors=4)
    batch = batch_for(encoding)
    assert not torch.equal(encoding(batch), encoding(batch))
    assert torch.equal(encoding.eval()(batch), encoding(batch))


@pytest.mark.parametrize("network", ["deepset", "mlp"])
def test_signnet_is_its_formula(network):
    encoding = SignNet(vectors=5, network=network, num_layers=2).eval()
    for case, (out, _, vectors) in zip(GRAPHS, each_graph(encoding), strict=True):

        def phi(x, case=case):
            for mlp in encoding.phi:
                x = by_torch(mlp, x + adjacency(*case).T @ x)
            return x

        terms = [phi(v) + phi(-v) for v in vectors.split(1, dim=1)]
        side_by_side = F.pad(torch.cat(terms, dim=1), (0, 32 * (5 - len(terms))))
        assert_near(out, by_torch(encoding.rho, side_by_side if network == "mlp" else sum(terms)))


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("network", ["deepset", "mlp"])
def test_signnet_ignores_signs(network, training):
    encoding = SignNet(vectors=5, network=network).train(training)
    batch = batch_for(encoding)
    signs = torch.randn(batch.num_graphs, 5).sign()[batch.graph_of_node]
    flipped = {"eigenvectors_5": signs * encoding.statistic.vectors(batch)}
    assert_near(encoding(replace(batch, encodings=flipped)), encoding(batch), 1e-4)


def test_eigenvalues_reach_every_node():
    encoding = Eigenvalues(count=5)
    for out, values, _ in each_graph(encoding):
        assert_near(out, encoding.network(F.pad(values, (0, 5 - len(values)))).expand_as(out))


def test_the_relative_encodings_compare_an_edges_ends():
    distance, difference = EigenvectorDistance(vectors=5), StructureDifference(steps=4)
    batch = batch_for(distance)
    (u, v), p = batch.graph.edge_index(), distance.statistic.vectors(batch).double()
    out, squares = distance(batch), torch.cdist(p, p).square()[u, v, None]
    expected = by_torch(distance.network.double(), squares).sigmoid()
    assert_near(out, expected.masked_fill((u == v)[:, None], 1))
    batch = batch_for(difference)
    p = difference.statistic.read(batch)
    assert_near(difference(batch), (p[:, None] - p)[u, v])


def build(choice, graphs, level="graph", features="none"):
    store = store_of(samples_of(graphs, level, features), level)
    model = Experiment(compose("model.num_layers=2", *choice.split())).model(store.schema)
    store = with_statistics(store, [e.statistic for e in model.embedding.encodings.values()])
    return model, store.batch(store.split("train"))


@pytest.mark.parametrize("encoding", ["none", "degree", "rwse", "lappe", "heat_kernel", "signnet"])
def test_circular_skip_links_need_an_encoding_beyond_degrees(encoding):
    graphs = [case_of(nx.circulant_graph(11, [1, skip])) for skip in (2, 3)]
    model, batch = build(f"model=gin encoding={encoding}", graphs)
    first, second = model.double().eval()(as_double(batch))
    assert ((first - second).abs().max() > 1e-7) == (encoding not in ("none", "degree"))


def as_double(batch):
    return replace(batch, encodings={k: v.double() for k, v in batch.encodings.items()})


# Two hexagons that share the bond 0-5. Mirroring swaps 1 and 9, so they look alike, but the link
# 1-3 would lie within a ring, and 9-3 between the two.
DECALIN = nx.cycle_graph(10)
DECALIN.add_edge(0, 5)


@pytest.mark.parametrize("encoding", ["none", "rwse", "lappe"])
def test_decalins_links_need_a_global_position(encoding):
    model, batch = build(f"model=gin encoding={encoding}", [case_of(DECALIN)], "node")
    h = model.eval().layer_states(batch)[-1].state
    assert ((h[1] * h[3] - h[9] * h[3]).abs().max() > 1e-4) == (encoding == "lappe")


def test_decalins_links_differ_in_their_relative_position():
    encoding, linked = EigenvectorDistance(vectors=3), nx.Graph(DECALIN)
    linked.add_edges_from([(1, 3), (9, 3)])
    positions = batch_for(encoding, [case_of(DECALIN)]).encodings
    batch = replace(batch_for(encoding, [case_of(linked)]), encodings=positions)
    (u, v), scale = batch.graph.edge_index(), encoding(batch)
    assert (scale[(u == 1) & (v == 3)] - scale[(u == 9) & (v == 3)]).abs() > 1e-3


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("model", ["plain", "amp", "nba", "gps"])
def test_every_encoding_reaches_every_model(model, backbone):
    choice = f"model={model} model/backbone={backbone} encoding=[{','.join(ENCODINGS)}]"
    model, batch = build(f"{choice} model.width=128 encoding.signnet.vectors=3", GRAPHS)
    (model(batch) * torch.randn(len(GRAPHS), 2)).sum().backward()
    for part in *model.embedding.encodings.values(), model.embedding.edge_encoder:
        gradients = [p.grad.abs().max() for p in part.parameters()]
        assert not gradients or max(gradients) > 1e-6


@pytest.mark.parametrize(("ours", "layer"), [("gcn", "GCNConv"), ("sage", "SAGEConv")])
def test_a_pyg_layers_messages_are_scaled_like_our_own(ours, layer):
    pyg = f"pyg model.backbone.layer._target_=torch_geometric.nn.{layer}"
    (first, batch), (second, _) = (
        build(f"model=plain encoding=eigenvector_distance model/backbone={backbone}", GRAPHS)
        for backbone in (ours, pyg)
    )
    second.load_state_dict(dict(zip(second.state_dict(), first.state_dict().values(), strict=True)))
    assert_near(second.eval()(batch), first.eval()(batch))


def test_scaling_messages_needs_messages():
    with pytest.raises(UserError, match="scales messages, and there are none"):
        build("model=gps model/backbone=none encoding=eigenvector_distance", GRAPHS)


def test_an_edge_encoding_does_not_make_nba_list_its_pairs():
    model, _ = build("model=nba model/backbone=gin encoding=structure_difference", GRAPHS)
    assert not model.blocks[0].backbone.reads_edges
