"""All of the GPU's path that a CPU can show: padding, replaying, compiling and devices."""

import copy

import pytest
import torch
import torch._dynamo
from hypothesis import given
from hypothesis import strategies as st
from support.compare import assert_near
from support.graphs import AWKWARD, samples_of, store_of
from support.workspace import BACKBONES, ENCODINGS, MODELS
from torch._dynamo.testing import CompileCounterWithBackend
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from longhop import ops
from longhop.data.padding import Shape, padded_batch, shapes_for
from longhop.errors import UserError
from longhop.ops import modes
from longhop.ops.segment_attention import of_variable_length
from longhop.training.fixed_steps import FixedSteps, PaddedLoss

SMALL = "model.num_layers=2 model.width=36"
QUIET = "model.attention.dropout=0"
PADDED = [
    *(f"model={name} dataset=zinc" for name in BACKBONES if name != "pyg"),
    "model=sgc dataset=diameter",
    "model=gatedgcn dataset=pascalvoc_sp model.feed_forward=true",
    "model=gin dataset=peptides_func model.head.pooling=all model.head.norm=batch encoding=rwse",
    "model=gcn dataset=sssp model.norm=none encoding=structure_difference",
    "model=gcn dataset=zinc encoding=[degree,eigenvalues,heat_kernel,eigenvector_distance]",
    "model=amp model/backbone=gatedgcn dataset=sssp",
    "model=nba model/backbone=gcn dataset=diameter",
    "model=amp model.block=nba model/backbone=sage dataset=sssp",
    f"model=gps model/backbone=gin dataset=zinc {QUIET}",
    f"model=amp model.block=gps model/backbone=gatedgcn dataset=zinc {QUIET}",
]


def parts(workspace, choice):
    shallow = "model.num_layers=1" * ("amp" in choice)  # a mean, which makes four layers
    experiment = workspace.experiment(f"{SMALL} {choice} {shallow}")
    store = experiment.load_store()
    return experiment.model(store.schema), experiment.task(store), store


def roomy(store, graphs):
    nodes, edges = (8 * graphs * int(n.max()) for n in (store.num_nodes, store.num_edges))
    return Shape(graphs, nodes // 4, edges // 4 + 1, int(store.num_nodes.max()))


def after_backward(model, loss):
    weights = [p for p in model.parameters() if p.requires_grad]
    return [loss, *torch.autograd.grad(loss, weights), *map(torch.clone, model.buffers())]


@pytest.mark.parametrize("choice", PADDED)
def test_a_recorded_padded_step_gives_any_other_batchs_loss_gradients_and_statistics(
    workspace, choice
):
    """As in a CUDA graph, only the ops are replayed, with the shapes and numbers of their time."""
    model, task, store = parts(workspace, choice)
    first, second = store.split("train")[:2], store.split("train").flip(0)[:2]
    step = PaddedLoss(model, task, store, roomy(store, 2), compiles=False)
    step(first)
    recorded = make_fx(step)(first)
    twin = copy.deepcopy(model)
    with ops.plainly():
        expected = after_backward(twin, twin.loss(store.batch(second), task))
    for ours, theirs in zip(after_backward(model, recorded(second)), expected, strict=True):
        assert_near(ours, theirs, 2e-3)


@given(
    st.lists(st.integers(0, len(AWKWARD) - 1), min_size=1, max_size=5),
    st.integers(1, 9),
    st.integers(1, 30),
)
def test_the_padding_is_a_graph_like_any_other(ids, nodes, edges):
    store, ids = store_of(samples_of(AWKWARD.values(), "node", "mixed"), "node"), torch.tensor(ids)
    real = store.batch(ids)
    size, count = real.graph.num_nodes, len(real.graph.sender)
    batch, masks = padded_batch(store, ids, Shape(len(ids), size + nodes, count + edges, 99))
    assert [int(mask.sum()) for mask in masks] == [size, count, len(ids)]
    edge_index = batch.graph.edge_index()
    assert torch.equal(edge_index[:, :count], real.graph.edge_index())
    assert edge_index[:, count:].min() >= size
    sound, _ = ops.Graph.from_edge_index(edge_index, size + nodes)
    for name in "receiver", "by_sender", "in_degree", "out_degree":
        assert torch.equal(getattr(batch.graph, name), getattr(sound, name)), name
    assert batch.y[size:].isnan().all()


def test_padding_that_would_overflow_leaves_the_gradients_finite(workspace):
    model, task, store = parts(
        workspace, "model=gin dataset=diameter model.norm=none model.num_layers=16"
    )
    shape = roomy(store, 2)._replace(edges=200_001)  # thousands of loops at each of its nodes
    loss = PaddedLoss(model, task, store, shape, compiles=False)(store.split("train")[:2])
    assert all(x.isfinite().all() for x in after_backward(model, loss))


def test_a_few_shapes_serve_nearly_all_batches_with_little_waste(workspace):
    sizes = "dataset.train.nodes=[8,12,30] dataset.train.graphs_per_size=40"
    store = workspace.experiment(sizes).load_store()
    shapes, waste = shapes_for(store, 32), []
    for _ in range(300):
        ids = store.split("train")[torch.randperm(120)[:32]]
        nodes, edges = int(store.num_nodes[ids].sum()), int(store.num_edges[ids].sum())
        waste += [s.nodes / nodes for s in shapes if s.fits(32, nodes, edges)][:1]
    assert len(waste) > 290
    assert sum(waste) / len(waste) < 1.25


@pytest.fixture
def compilations(monkeypatch):
    """With autograd's part of the compiler, but without generating code."""
    torch._dynamo.reset()
    modes._compiled.cache_clear()
    counter, compile_ = CompileCounterWithBackend("aot_eager"), torch.compile
    monkeypatch.setattr(torch, "compile", lambda f, **o: compile_(f, **o, backend=counter))
    yield counter
    modes._compiled.cache_clear()


@pytest.mark.parametrize(
    "choice",
    [
        "model=amp model/backbone=gatedgcn dataset=sssp model.num_layers=1",
        f"model=gps model/backbone=gin dataset=zinc {QUIET}",
    ],
)
def test_blocks_compile_whole_and_once_for_all_shapes_and_depths(workspace, compilations, choice):
    model, task, store = parts(workspace, choice)
    ids, shape = store.split("train")[:3], roomy(store, 3)

    def check(shape):
        twin = copy.deepcopy(model)
        expected = after_backward(twin, PaddedLoss(twin, task, store, shape, False)(ids))
        found = after_backward(model, PaddedLoss(model, task, store, shape, True)(ids))
        for ours, theirs in zip(found, expected, strict=True):
            assert_near(ours, theirs, 1e-3)

    check(shape)
    first = compilations.frame_count
    if "amp" in choice:
        model.depth.log_rate.data += 1
        assert model.start_epoch()
    check(shape._replace(nodes=shape.nodes + 8, edges=shape.edges + 16))
    assert 0 < compilations.frame_count == first <= 3


def test_training_with_padding_ends_where_plain_training_does(workspace, monkeypatch):
    monkeypatch.setattr(modes, "_compiled", lambda function: function)
    calls, forward = [], PaddedLoss.forward
    monkeypatch.setattr(PaddedLoss, "forward", lambda *x: calls.append(x) or forward(*x))
    choice = f"model=amp model/backbone=gin {SMALL} model.norm=layer dataset.batch_size=3"
    choice += " trainer.max_epochs=3 diagnostics=none"
    padded, plain = (
        workspace.train(f"{choice} trainer.compile={c} name=c{c}") for c in ("true", "false")
    )
    assert len(calls) >= 9
    assert padded.path.parent.name == plain.path.parent.name
    assert padded.read_result()["test"] == pytest.approx(plain.read_result()["test"], abs=1e-3)


@pytest.mark.parametrize(
    "choice",
    [
        "model=neuralwalker",
        "model=nba model/backbone=gatedgcn",
        "model=gps model/attention=performer",
        "model=gcn encoding=signnet",
        "model=gcn objective=masked",
        "model=gcn",  # for want of a compiler
    ],
)
def test_what_cannot_be_fixed_says_so_and_leaves_no_trace(workspace, capsys, monkeypatch, choice):
    def no_compiler(*_):
        raise RuntimeError("No working C++ compiler")

    torch._dynamo.reset()
    monkeypatch.setattr(modes, "_compiled", lambda f: torch.compile(f, backend=no_compiler))
    model, task, store = parts(workspace, f"{choice} dataset=zinc")
    before = copy.deepcopy([model.state_dict(), torch.get_rng_state()])
    steps = FixedSteps(model, task, store, 3, compiles=True, replays=False)
    steps.shapes = steps.shapes and [roomy(store, 3)]
    assert steps.loss(store.split("train")[:3]) is None
    assert "Neither compiling" in capsys.readouterr().out
    torch.testing.assert_close([model.state_dict(), torch.get_rng_state()], before, rtol=0, atol=0)


def test_replaying_needs_a_gpu(workspace):
    with pytest.raises(UserError, match="needs a GPU"):
        workspace.train("trainer.cuda_graphs=true")


class OneDevice(TorchDispatchMode):
    """The meta device has no values, so reading one fails too."""

    def __torch_dispatch__(self, op, _, args=(), kwargs=None):
        devices = {x.device for x in tree_leaves((args, kwargs)) if torch.is_tensor(x) and x.ndim}
        assert len(devices) <= 1, op
        return op(*args, **kwargs or {})


def waits(choice):
    """NeuralWalker counts its tokens, and NBA the pairs of edges that a backbone lists."""
    lists_pairs = any(f"backbone={name}" in choice for name in ("gin", "gatedgcn", "gat", "pna"))
    has_autocast = "performer" in choice  # which the meta device lacks
    return (
        "walker" in choice or "pyg" in choice or has_autocast or ("nba" in choice and lists_pairs)
    )


@pytest.mark.parametrize(
    "choice", [m for m in MODELS if not waits(m)] + [f"encoding={name}" for name in ENCODINGS]
)
def test_a_step_reads_nothing_back_and_keeps_to_its_device(workspace, choice):
    model, task, store = parts(workspace, f"{choice} dataset=diameter")
    ids, meta = store.split("train")[:3], torch.device("meta")
    store, model = store.to(meta), model.to(meta)
    if "amp" in choice:  # moving to this device makes new parameters
        model.set_extra_state(model.get_extra_state())
    with OneDevice():
        loss = model.loss(store.batch(ids, meta), task)
        loss.backward()
    assert loss.is_meta


def test_the_call_of_the_variable_length_kernel_has_its_shapes():
    x = torch.empty(10, 3, 2, 8, device="meta", requires_grad=True)
    segments = ops.Segments(torch.empty(4, dtype=torch.long, device="meta"), 5, None)
    out = of_variable_length(x, segments, 0.3, 0.0)
    assert (out.shape, torch.autograd.grad(out.sum(), x)[0].shape) == ((10, 2, 8), x.shape)
