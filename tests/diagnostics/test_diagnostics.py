import copy

import pytest
import torch
from support.graphs import AWKWARD, adjacency, samples_of, store_of
from support.workspace import MODELS, compose

from longhop.diagnostics import diagnose_layers
from longhop.training.experiment import Experiment

GRAPHS = [graph for name, graph in AWKWARD.items() if name != "star"]


@pytest.fixture(params=MODELS)
def case(request):
    store = store_of(samples_of(GRAPHS, features="categories"))
    config = compose(
        *request.param.split(), "model.width=8", "model.num_layers=2", "model.dropout=0.5"
    )
    return store, Experiment(config).model(store.schema)


def test_energy_and_sensitivity_equal_brute_force(case):
    store, model = case
    found = diagnose_layers(model, store.batch(store.split("train")), probes=300)
    exact = []
    for index, graph in enumerate(GRAPHS):
        layers = model.eval().layer_states(store.batch(torch.tensor([index])))
        states = [layer.state for layer in layers]
        rows = [
            torch.autograd.grad(entry, states, retain_graph=True)
            for entry in layers[-1].node_view.flatten()
        ]
        for layer, jacobian in zip(layers, zip(*rows, strict=True), strict=True):
            h = layer.node_view.detach().double()
            energy = (adjacency(*graph) * torch.cdist(h, h).square()).sum()
            exact.append(
                [energy / len(h), energy / h.square().sum(), torch.stack(jacobian).abs().sum()]
            )
    means = torch.tensor(exact).view(len(GRAPHS), -1, 3).mean(dim=0).tolist()
    for row, (energy, normalised, sensitivity) in zip(found, means, strict=True):
        assert (row.energy, row.normalised_energy) == pytest.approx((energy, normalised), rel=1e-4)
        assert abs(row.sensitivity - sensitivity) <= 4 * row.sensitivity_error + 1e-4
        assert row.sensitivity_error < 0.03 * sensitivity


def test_the_model_and_the_random_state_are_left_alone(case):
    store, model = case
    weights, random_state = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    trainable = [p.requires_grad for p in model.parameters()]
    diagnose_layers(model, store.batch(store.split("train")))
    torch.testing.assert_close(model.state_dict(), weights, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), random_state)
    assert all(module.training for module in model.modules())
    assert [p.requires_grad for p in model.parameters()] == trainable
    assert all(p.grad is None for p in model.parameters())
