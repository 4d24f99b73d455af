from functools import partial
from itertools import pairwise

import pytest
import torch
from support.compare import assert_near
from support.graphs import AWKWARD, samples_of, store_of
from support.oracle import assert_same_on_graphs
from support.workspace import ATTENTIONS, BACKBONES, compose
from torch import nn
from torch_geometric.nn import GINEConv, GPSConv

from longhop.errors import UserError
from longhop.models.attention import Performer, Transformer
from longhop.models.backbones import GIN
from longhop.models.gps_block import GPSBlock
from longhop.ops import Graph
from longhop.training.experiment import Experiment

CPU = torch.device("cpu")
VARIANTS = [
    *(f"model=gps model/backbone={backbone}" for backbone in [*BACKBONES, "none"]),
    "model=gps model/attention=none",
    "model=gps model.norm=layer model.activation=relu model.attention.heads=3 encoding=rwse",
    "model=amp model.block=gps model/backbone=gatedgcn",
    "model=amp model.block=gps model/backbone=adgn model.filter=input",
]


@pytest.fixture(scope="module")
def store():
    return store_of(samples_of(AWKWARD.values()))


def copy_weights(ours, theirs):
    pairs = list(zip(ours.parameters(), theirs, strict=True))
    with torch.no_grad():
        for own, other in pairs:
            other.copy_(own.add_(0.1 * torch.randn_like(own)))
    return pairs


def assert_same_results(out, expected, pairs):
    assert_near(out, expected)
    ((out + expected) * torch.randn_like(out)).sum().backward()
    for own, other in pairs:
        assert_near(own.grad, other.grad, 1e-4)


@pytest.mark.parametrize(("width", "heads"), [(64, 4), (76, 4), (48, 8)])
def test_the_transformer_is_multihead_attention_on_each_graph_alone(width, heads):
    sizes = torch.tensor([1, 23, 150, 2, 16])
    ours = Transformer(width, heads=heads).eval()
    theirs = nn.MultiheadAttention(width, heads).double()
    pairs, h = copy_weights(ours, theirs.parameters()), torch.randn(192, width)
    h, same_h = h.clone().requires_grad_(), h.double().requires_grad_()
    expected = torch.cat([theirs(x, x, x)[0] for x in same_h.split(sizes.tolist())])
    assert_same_results(ours(h, Graph.without_edges(sizes, CPU)), expected, [*pairs, (h, same_h)])


@pytest.mark.parametrize("training", [True, False])
def test_the_block_is_pygs_gpsconv(store, training):
    attention = partial(Transformer, dropout=0.0)
    ours = GPSBlock(GIN(16, True), 16, attention=attention, norm="batch", activation="relu")
    conv = GINEConv(nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 16)))
    theirs = GPSConv(16, conv, heads=4).double().train(training)
    order = theirs.conv, theirs.norm1, theirs.attn, theirs.norm2, theirs.mlp, theirs.norm3
    pairs = copy_weights(ours.train(training), nn.ModuleList(order).parameters())
    batch = store.batch(store.split("train"))
    graph = batch.graph
    h, e = torch.randn(graph.num_nodes, 16), torch.randn(len(graph.sender), 16)
    expected = theirs(h.double(), graph.edge_index(), batch.graph_of_node, edge_attr=e.double())
    assert_same_results(ours(h, e, graph)[0], expected, pairs)


@pytest.mark.parametrize(("level", "features"), [("graph", "categories"), ("node", "mixed")])
@pytest.mark.parametrize("variant", VARIANTS)
def test_networks_equal_the_padded_ones(variant, level, features):
    no_dropout = "" if "attention=none" in variant else " model.attention.dropout=0"
    assert_same_on_graphs(variant + no_dropout, AWKWARD.values(), features, level)


def test_performers_error_falls_as_its_features_grow():
    graph, h = Graph.without_edges(torch.tensor([60, 25]), CPU), torch.randn(85, 32) / 2
    exact = Transformer(32).eval()

    def error(features):
        performer = Performer(32, features=features).eval()
        performer.load_state_dict(exact.state_dict(), strict=False)
        return float(((performer(h, graph) - exact(h, graph)).norm() / exact(h, graph).norm()).data)

    errors = [sum(error(features) for _ in range(5)) / 5 for features in (8, 64, 512, 4096)]
    assert all(fewer > 2 * more for fewer, more in pairwise(errors))  # it should be √8
    assert errors[-1] < 0.03


@pytest.mark.parametrize("attention", ATTENTIONS)
def test_a_state_dict_holds_all_that_is_random_and_dropout_is_for_training(attention):
    store = store_of(samples_of([(300, torch.zeros(2, 0, dtype=torch.long))], "node"), "node")
    choice = ["model=gps", "model.num_layers=1", "model.width=8", f"model/attention={attention}"]
    first, second = (Experiment(compose(*choice, f"seed={k}")).model(store.schema) for k in (0, 1))
    batch = store.batch(torch.tensor([0]))
    assert torch.equal(first(batch), first(batch)) == (attention == "none")
    second.load_state_dict(first.state_dict())
    assert torch.equal(first.eval()(batch), second.eval()(batch))


def test_with_one_depth_and_no_filter_amp_is_gps(store):
    fixed = "model=amp model.block=gps model/depth=fixed model.filter=none model.num_layers=3"
    amp, gps = (
        Experiment(compose(*choice.split(), "model/backbone=gin")).model(store.schema).eval()
        for choice in (fixed, "model=gps model.num_layers=2")
    )
    weights = {key.replace("heads.2", "head"): value for key, value in amp.state_dict().items()}
    gps.load_state_dict({key: weights[key] for key in gps.state_dict()})
    batch = store.batch(store.split("train"))
    assert torch.equal(amp(batch), gps(batch))


@pytest.mark.parametrize("model", ["model=gps", "model=amp model.block=gps"])
def test_adgn_leaves_the_rest_of_the_block_as_it_is(model):
    config = compose(*model.split(), "model/backbone=adgn")["model"]
    assert (config["norm"], config["activation"]) == ("batch", "gelu")


@pytest.mark.parametrize("attention", ATTENTIONS)
def test_only_quadratic_attention_refuses_a_large_graph(attention):
    store = store_of(samples_of([(50_001, torch.zeros(2, 0, dtype=torch.long))], features="none"))
    model = Experiment(compose("model=gps", f"model/attention={attention}")).model(store.schema)
    if attention in ("transformer", "distance"):
        with pytest.raises(UserError, match=r"one of 50,001\. Use model/attention=performer"):
            model.check(store, CPU)
    else:
        assert model.check(store, CPU) is None
