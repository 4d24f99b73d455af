"""W&B's offline files, read back."""

import json
import struct
import time

import pytest
import wandb
import wandb_workspace as workspace_script
from wandb.proto.wandb_internal_pb2 import Record

from longhop.errors import UserError
from longhop.run_folder import read_table
from longhop.training.callbacks import wandb_run
from longhop.training.module import Learner

SMALL = "logger=wandb model.num_layers=2 model.width=8 trainer.max_epochs=2"


def records(folder, attempt):
    """The file is a LevelDB log: blocks of 32 KiB, holding records that may be split."""
    path = sorted(folder.path.glob("wandb/offline-run-*/*.wandb"))[attempt]
    data, at, pending = path.read_bytes(), 7, b""
    while at + 7 <= len(data):
        if (left := -at % 2**15) < 7:
            at += left
        _, length, kind = struct.unpack_from("<IHB", data, at)
        pending, at = pending + data[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):  # whole, or the last piece
            yield Record.FromString(pending)
            pending = b""


def of_kind(folder, kind, attempt=-1):
    return [getattr(each, kind) for each in records(folder, attempt) if each.HasField(kind)]


def rows(folder, axis, attempt=-1):
    logged = (values(record.item) for record in of_kind(folder, "history", attempt))
    return [row for row in logged if axis in row]


def values(items):
    return {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}


def test_a_run_logs_its_config_curves_and_scores(workspace):
    folder = workspace.train(SMALL)
    (run,), result = of_kind(folder, "run"), folder.read_result()
    assert (run.run_id, run.run_group) == (result["id"], folder.path.parent.name)
    assert values(run.config.update)["model"]["width"] == 8
    history = rows(folder, "epoch")
    assert [(r["epoch"], r["val"]) for r in history] == [
        (r["epoch"], r["val"]) for r in read_table(folder.metrics)
    ]
    assert history[-1]["energy/layer_02"] == read_table(folder.diagnostics)[-1]["energy"]
    best = [row for row in read_table(folder.diagnostics) if row["epoch"] == result["best_epoch"]]
    assert [(r["layer"], r["by_layer/sensitivity"]) for r in rows(folder, "layer")] == [
        (r["layer"], r["sensitivity"]) for r in best
    ]
    axes = {m.glob_name or m.name: m.step_metric for m in of_kind(folder, "metric")}
    assert (axes["*"], axes["by_layer/energy"]) == ("epoch", "layer")
    summary = values(item for record in of_kind(folder, "summary") for item in record.update)
    assert (summary["val"], summary["test"]) == (result["val"], result["test"])
    assert of_kind(folder, "exit")[0].exit_code == 0
    view = workspace_script.workspace("me", "longhop", "sssp")
    shown = {
        name for s in view.sections for p in s.panels for name in getattr(p, "y", None) or p.metrics
    }
    logged = {*summary, *history[0], *rows(folder, "layer")[0]}
    assert shown - logged == {"by_layer/rank"}  # which needs diagnostics=full
    assert values(run.config.update)["dataset_label"] == "sssp"
    assert "dataset_label" in view._to_model().model_dump_json()


def test_a_failed_run_is_marked_and_continued(workspace, monkeypatch):
    start_epoch = Learner.on_train_epoch_start
    with monkeypatch.context() as patch:
        patch.setattr(
            Learner, "on_train_epoch_start", lambda x: start_epoch(x) or 1 / (1 - len(x.history))
        )
        with pytest.raises(ZeroDivisionError):
            workspace.train(SMALL)
    time.sleep(1)  # W&B names its folders by the second
    folder = workspace.train(SMALL)
    assert [of_kind(folder, "exit", attempt)[0].exit_code for attempt in (0, 1)] == [1, 0]
    assert len({of_kind(folder, "run", attempt)[0].run_id for attempt in (0, 1)}) == 1
    steps = [[(r["_step"], r["epoch"]) for r in rows(folder, "epoch", n)] for n in (0, 1)]
    assert steps == [[(1, 1)], [(1, 1), (2, 2)]]


def test_each_job_of_a_sweep_is_one_run_of_its_configs_group(workspace):
    done = workspace.command(f"{SMALL} diagnostics=none trainer.devices=2 seed=0,1", "-m")
    assert done.returncode == 0, done.stderr
    folders = workspace.folders()
    assert [len(list(folder.path.glob("wandb/offline-run-*"))) for folder in folders] == [1, 1]
    first, second = (of_kind(folder, "run")[0] for folder in folders)
    assert (first.run_group, first.run_id != second.run_id) == (second.run_group, True)
    assert [len(rows(folder, "epoch")) for folder in folders] == [2, 2]


def test_training_outlives_a_fault_in_logging(workspace, monkeypatch, capsys):
    monkeypatch.setattr(wandb.Run, "log", lambda *_, **__: 1 / 0)
    assert workspace.train(SMALL).status == "finished"
    assert "W&B has stopped logging" in capsys.readouterr().out
    wandb.teardown()


@pytest.fixture
def _online_to_a_closed_port(monkeypatch, tmp_path):
    for name in "WANDB_MODE", "WANDB_API_KEY":
        monkeypatch.delenv(name, raising=False)
    for name in "NETRC", "WANDB_CONFIG_DIR":
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setattr(wandb_run, "_TIMEOUT_SECONDS", 2)
    wandb.teardown()
    yield
    wandb.teardown()


@pytest.mark.usefixtures("_online_to_a_closed_port")
@pytest.mark.parametrize("key", ["", "k" * 40], ids=["no key", "no network"])
def test_it_falls_back_to_offline_and_says_how_to_sync(workspace, monkeypatch, capsys, key):
    if key:
        monkeypatch.setenv("WANDB_API_KEY", key)
    folder = workspace.train(SMALL)
    assert "To upload: wandb sync" in capsys.readouterr().out
    assert len(rows(folder, "epoch")) == 2
    assert not any(
        b"k" * 40 in path.read_bytes() for path in folder.path.rglob("*") if path.is_file()
    )


def test_a_bad_project_name_gets_a_message(workspace):
    with pytest.raises(UserError, match=r"logger\.wandb"):
        workspace.train(f"{SMALL} logger.wandb.project=team/project")
