import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support.graphs import AWKWARD, multigraphs, samples_of, star, store_of
from support.oracle import assert_same_on_graphs
from support.workspace import BACKBONES, compose

from longhop.errors import UserError
from longhop.training.experiment import Experiment

MODES = ["never", "begrudging", "always"]
VARIANTS = [f"model/backbone={backbone}" for backbone in BACKBONES] + [
    "model/backbone=gcn model.backbone.self_loops=false model.layout=act_norm encoding=rwse",
    "model/backbone=gcn model.backbone.use_edges=true model.readout=split",
    "model/backbone=gin model.backbone.use_edges=false model.head.pooling=all",
]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("variant", VARIANTS)
@settings(max_examples=3)
@given(
    drawn=st.lists(multigraphs(max_nodes=8), min_size=4, max_size=4),
    features=st.sampled_from(["categories", "values", "mixed", "none"]),
)
def test_it_equals_pyg_on_a_brute_force_line_graph(variant, mode, drawn, features):
    for level in "node", "graph":
        choice = f"model=nba model.backtracking={mode} {variant}"
        assert_same_on_graphs(choice, [*AWKWARD.values(), *drawn], features, level)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_on_a_tree_an_edge_is_blind_to_what_lies_ahead(backbone, dtype):
    tree = nx.random_labeled_tree(14, seed=0)
    store = store_of(samples_of([(14, torch.tensor(list(tree.to_directed().edges)).T)]))
    choice = f"model=nba model/backbone={backbone} model.num_layers=4 model.width=12"
    model = Experiment(compose(*choice.split(), "model.backtracking=never")).model(store.schema)
    batch = store.batch(torch.tensor([0]))
    first, *_, last = (layer.state for layer in model.to(dtype).eval().layer_states(batch))
    edges = batch.graph.edge_index().T.tolist()
    for i, (u, v) in enumerate(edges):
        (gradient,) = torch.autograd.grad(last[i].square().sum(), first, retain_graph=True)
        # An edge is heard if a walk that never turns back leads from it through u → v.
        paths = [nx.shortest_path(tree, a, v) for a, _ in edges]
        heard = [
            path[1:2] == [b] and path[-2] == u and len(path) <= 6
            for (_, b), path in zip(edges, paths, strict=True)
        ]
        assert (gradient != 0).any(dim=1).tolist() == heard


@pytest.mark.parametrize("level", ["node", "graph"])
def test_an_isolated_node_keeps_its_own_embedding(level):
    store = store_of(samples_of([AWKWARD["disconnected"], AWKWARD["edgeless"]], level), level)
    model = Experiment(compose("model=nba", "model.num_layers=2")).model(store.schema)
    first, *_, last = (
        layer.node_view for layer in model.layer_states(store.batch(torch.arange(2)))
    )
    assert (first == last).all(dim=1).tolist() == [False] * 5 + [True] * 5
    assert len(last[5:].unique(dim=0)) == 5


@pytest.mark.parametrize("backbone", ["gin", "gatedgcn", "gat", "pyg"])
@pytest.mark.parametrize("model", ["model=nba", "model=amp model.block=nba"])
def test_pairs_that_cannot_fit_are_refused_before_training(model, backbone):
    store = store_of(samples_of([AWKWARD["path"], star(100_000)], features="categories"))
    experiment = Experiment(compose(*model.split(), f"model/backbone={backbone}"))
    with pytest.raises(UserError, match="10,000,000,000 pairs"):  # 10⁵ of them turn at a leaf
        experiment.model(store.schema).check(store, torch.device("cpu"))


STAR = """
import re, torch
from pathlib import Path
from support.graphs import samples_of, star, store_of
from support.workspace import compose
from longhop.training.experiment import Experiment
from longhop.training.module import Learner

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+) kB", Path("/proc/self/status").read_text())[1])

libraries = peak()
store = store_of(samples_of([(1, torch.empty(2, 0)), star(100_000)], "node", "values"), "node")
learner = Learner(Experiment(compose("model=nba", "model.width=24", "model.num_layers=3")), store)
optimizer, losses = learner.configure_optimizers(), []
for _ in range(3):
    optimizer.zero_grad()
    loss = learner.model.loss(store.batch(torch.tensor([1])), learner.task)
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
assert losses[-1] < losses[0]
print(peak() - libraries)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_star_with_100000_leaves_trains_in_half_a_gb_beyond_the_libraries():
    folder = Path(__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", STAR], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) < 5e8
