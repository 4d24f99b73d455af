"""AMP's depth changes under the optimiser, the checkpoints and DDP."""

import itertools

import numpy as np
import pytest
from support.graphs import store_of
from support.outcome import assert_same_outcome

from longhop.data.sample import Sample
from longhop.reporting.figures import draw_run
from longhop.run_folder import read_table
from longhop.training.evaluation import evaluate
from longhop.training.experiment import Experiment
from longhop.training.module import Learner

RESTLESS = (
    "model=amp model/backbone=gatedgcn model.width=8 model.num_layers=1 model.dropout=0.1 "
    "model.depth._target_=support.restless.Restless dataset.batch_size=6 optimizer.lr=0.03 "
    "optimizer.weight_decay=0.01 trainer.gradient_clip_val=1 trainer.max_epochs=6"
)


def depths(folder):
    return [int(row["depth"]) for row in read_table(folder.metrics)]


def assert_grew_and_shrank(folder):
    changes = np.diff(depths(folder))
    assert changes.max() > 0 > changes.min(), depths(folder)


def test_started_too_shallow_it_grows_and_solves_a_task_of_many_hops(workspace, monkeypatch):
    """Each node of a directed path of nine must repeat the values of the first."""
    rng, samples = np.random.default_rng(0), []
    for _ in range(64):
        x = np.zeros((9, 2))
        x[0] = rng.choice([-1, 1], 2)
        edges = np.stack([np.arange(8), np.arange(1, 9)])
        samples.append(Sample(num_nodes=9, edge_index=edges, node_values=x, y=x[[0] * 9]))
    monkeypatch.setattr(Experiment, "load_graphs", lambda _: store_of(samples, "node"))
    choice = "model/backbone=gin model.norm=none model.width=16 dataset.batch_size=16 "
    choice += "optimizer.lr=0.02 trainer.max_epochs=100 diagnostics=none"
    folder = workspace.train(f"model=amp model.num_layers=1 {choice}")
    assert depths(folder)[0] == 4  # three hops, which leaves five nodes of nine to guess
    assert read_table(folder.metrics)[-1]["mean_depth"] > 9
    assert folder.read_result()["test"] < -2


def test_a_run_stopped_after_any_epoch_resumes_to_the_same_weights(workspace, monkeypatch):
    monkeypatch.setattr("longhop.training.callbacks.recorder.WORK_PER_SAVE", 0)
    unbroken, start_epoch = workspace.train(RESTLESS), Learner.on_train_epoch_start
    assert_grew_and_shrank(unbroken)
    starts = itertools.count()

    def every_other_epoch_fails(learner):
        start_epoch(learner)
        if next(starts) % 2:
            raise ZeroDivisionError

    monkeypatch.setattr(Learner, "on_train_epoch_start", every_other_epoch_fails)
    for _ in range(5):
        with pytest.raises(ZeroDivisionError):
            workspace.train(f"{RESTLESS} name=broken")
    resumed = workspace.train(f"{RESTLESS} name=broken")
    assert_same_outcome(resumed, unbroken)
    assert resumed.layers.read_text() == unbroken.layers.read_text()


def test_the_run_folder_of_a_model_that_has_grown(workspace):
    folder = workspace.train(RESTLESS)
    result, rows = folder.read_result(), read_table(folder.layers)
    assert evaluate(folder) == pytest.approx({k: result[k] for k in ("metric", "val", "test")})
    for epoch, depth in enumerate(depths(folder), 1):
        own = [row for row in rows if row["epoch"] == epoch]
        assert [row["layer"] for row in own] == list(range(1, depth + 1))
        assert sum(row["q"] for row in own) == pytest.approx(1)
        assert all(0 <= row["mean_gate"] <= 1 for row in own[1:])
    best_depth = depths(folder)[result["best_epoch"] - 1]
    twin = workspace.experiment(f"model=gatedgcn model.width=8 model.num_layers={best_depth - 1}")
    twin = twin.model(twin.load_store().schema)
    heads = (best_depth - 1) * sum(p.numel() for p in twin.head.parameters())
    filters = (best_depth - 1) * 2 * (8 * 8 + 8)
    assert result["num_parameters"] == twin.num_parameters + heads + filters + 1
    draw_run(folder)
    assert folder.depth_figure.read_bytes().startswith(b"\x89PNG")
