import itertools
import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
import torch
from omegaconf import OmegaConf
from support.outcome import assert_same_outcome

from longhop import ops
from longhop.errors import UserError
from longhop.launching import attempt
from longhop.run_folder import RunFolder, one_run, read_table, write_table
from longhop.training.evaluation import evaluate
from longhop.training.experiment import Experiment
from longhop.training.history import History
from longhop.training.module import Learner

FORMAT_1 = Path(__file__).parents[1] / "stored_runs/format_1"
# Dropout, sign flips, batch norm, shuffling and a schedule with a memory all have to be restored.
NOISY = (
    "model=gatedgcn model.num_layers=2 model.width=24 model.dropout=0.2 encoding=lappe "
    "dataset.batch_size=5 optimizer.lr=0.1 scheduler=plateau scheduler.patience=0 "
    "trainer.max_epochs=4"
)


def test_the_run_folder(workspace):
    folder = workspace.train(f"{NOISY} diagnostics.budget=null")
    result, rows = json.loads(folder.result.read_text()), read_table(folder.metrics)
    best = min(rows, key=lambda row: row["val"])
    assert folder.path.relative_to(workspace.output_dir).match("test/sssp-gatedgcn-*/seed0")
    assert (result["format_version"], result["status"], result["metric"]) == (
        1,
        "finished",
        "log10_mse",
    )
    assert (result["best_epoch"], result["val"], result["epochs"]) == (
        best["epoch"],
        best["val"],
        4,
    )
    assert result["train_seconds"] == [row["train_seconds"] for row in rows]
    assert result["steps_per_epoch"] == 3
    assert [result["data"][split] for split in ("train", "val", "test")] == [12, 5, 7]
    assert result["environment"]["versions"]["torch"] == torch.__version__
    assert "epoch 4/4" in folder.train_log.read_text()
    assert OmegaConf.load(folder.config).model.width == 24
    layers = [(row["epoch"], row["layer"]) for row in read_table(folder.diagnostics)]
    assert layers == list(itertools.product([1, 2, 3, 4], [0, 1, 2]))
    assert evaluate(folder) == pytest.approx(
        {key: result[key] for key in ("metric", "val", "test")}
    )


def test_it_learns(workspace):
    folder = workspace.train(
        "model=gin dataset=laplacian dataset.train.graphs_per_size=128 dataset.batch_size=16 "
        "model.num_layers=2 model.width=32 optimizer.lr=0.01 trainer.max_epochs=25"
    )
    assert folder.read_result()["test"] < read_table(folder.metrics)[0]["val"] - 1


@pytest.mark.parametrize("choice", ["diagnostics=default", "diagnostics=full"])
def test_diagnostics_do_not_change_the_result(workspace, choice):
    without = workspace.train(f"{NOISY} diagnostics=none name=b")
    assert_same_outcome(without, workspace.train(f"{NOISY} {choice}"))


def test_seeds_differ(workspace):
    assert len({workspace.train(f"{NOISY} seed={s}").read_result()["test"] for s in (0, 1)}) == 2


@pytest.fixture
def _second_epoch_is_best(monkeypatch):
    monkeypatch.setattr(History, "errors", property(lambda self: [2, 1, 3, 4][: len(self)]))


@pytest.mark.usefixtures("_second_epoch_is_best")
@pytest.mark.parametrize(("work_per_save", "least_writes"), [(0, 16), (1e9, 10)])
def test_a_run_killed_before_any_of_its_writes_resumes_to_the_same_weights(
    workspace, monkeypatch, work_per_save, least_writes
):
    """From the moment of death nothing more reaches the disk, not even the status.

    Every epoch is saved, or only the first and the last, while the best lies between them.
    """
    unbroken, rename = workspace.train(NOISY), Path.replace
    monkeypatch.setattr("longhop.training.callbacks.recorder.WORK_PER_SAVE", work_per_save)
    for survived in itertools.count():
        writes = itertools.count()

        def dying(path, target, writes=writes, survived=survived):
            if next(writes) >= survived:
                raise KeyboardInterrupt
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            patch.setattr("signal.signal", lambda *_: None)  # Lightning would ignore Ctrl-C
            try:
                workspace.train(f"{NOISY} name=killed{survived}")
                break
            except KeyboardInterrupt:
                pass
        resumed = workspace.train(f"{NOISY} name=killed{survived}")
        assert_same_outcome(resumed, unbroken)
        assert read_table(resumed.diagnostics) == read_table(unbroken.diagnostics)
    assert survived >= least_writes


def test_patience_stops_a_run(workspace):
    result = workspace.train(f"{NOISY} trainer.max_epochs=200 trainer.patience=2").read_result()
    assert result["epochs"] == result["best_epoch"] + 2 < 200


def test_a_finished_run_is_skipped_unless_the_code_has_changed(workspace, monkeypatch, capsys):
    folder = workspace.train(NOISY)
    before = folder.result.read_bytes()
    workspace.train(NOISY)
    assert "Skipping" in capsys.readouterr().out
    monkeypatch.setattr(Experiment, "code_digest", lambda _: "edited")
    for seed in 0, 1:
        with pytest.raises(UserError, match=r"code has changed.*reuse=true"):
            workspace.train(f"{NOISY} seed={seed}")
    workspace.train(f"{NOISY} reuse=true")
    assert folder.result.read_bytes() == before


def test_a_folder_has_one_writer(workspace):
    folder = workspace.train(NOISY)
    with folder.locked(), pytest.raises(UserError, match="Another process"):
        workspace.train(NOISY)


def test_divergence_fails_the_run(workspace):
    with pytest.raises(UserError, match=r"became nan.*Lower optimizer\.lr"):
        workspace.train("model=gin model.norm=none optimizer.lr=1e12")
    (result,) = workspace.results()
    assert (result["status"], result["test"]) == ("failed", None)
    assert "diverged" in result["error"]


@pytest.mark.usefixtures("_second_epoch_is_best")
def test_a_failure_between_saves_keeps_the_best_epoch_and_can_be_resumed(workspace, monkeypatch):
    choice, start_epoch = NOISY, Learner.on_train_epoch_start
    unbroken = workspace.train(f"{choice} name=unbroken")
    monkeypatch.setattr("longhop.training.callbacks.recorder.WORK_PER_SAVE", 1e9)
    with monkeypatch.context() as patch:
        patch.setattr(
            Learner, "on_train_epoch_start", lambda x: start_epoch(x) or 1 / (3 - len(x.history))
        )
        with pytest.raises(ZeroDivisionError):
            workspace.train(choice)
    failed = workspace.folders()[0]
    assert (failed.read_result()["status"], len(read_table(failed.metrics))) == ("failed", 3)
    assert evaluate(failed) == evaluate(unbroken)
    assert_same_outcome(workspace.train(choice), unbroken)


def test_a_damaged_checkpoint_is_named_and_kept(workspace, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "test_step", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            workspace.train(NOISY)
    (folder,) = workspace.folders()
    assert "ZeroDivisionError" in folder.train_log.read_text()
    folder.last_checkpoint.write_bytes(b"junk")
    with pytest.raises(UserError, match=r"last\.ckpt is damaged"):
        workspace.train(NOISY)
    assert folder.last_checkpoint.read_bytes() == b"junk"


@pytest.mark.parametrize("model", ["gcn", "gin", "gatedgcn", "adgn", "gat", "sage", "amp", "nba"])
def test_bf16_stays_close_to_float32(workspace, model):
    """With the CPU's kernels, and as on a GPU."""
    choice = f"model={model} dataset=zinc encoding=[rwse,lappe] model.num_layers=2"
    choice += " trainer.max_epochs=2 diagnostics=none"
    exact = workspace.train(choice).read_result()["val"]
    for name, mode in ("kernels", nullcontext()), ("plain", ops.plainly()):
        with mode:
            folder = workspace.train(f"{choice} trainer.precision=bf16-mixed name={name}")
        assert exact != folder.read_result()["val"] == pytest.approx(exact, abs=0.05)


def test_evaluate_refuses_other_data(workspace, tmp_path):
    folder = workspace.train("dataset=zinc trainer.max_epochs=1")
    other = shutil.copytree(workspace.data_dir, tmp_path / "other")
    (other / "ZINC/raw/test.index").write_text("0,1")
    with pytest.raises(UserError, match="not what this run was trained on"):
        evaluate(folder, [("data_dir", str(other))])
    with pytest.raises(UserError, match=r"missing\.\n"):
        evaluate(folder, [("data_dir", str(tmp_path / "empty"))])
    assert not (tmp_path / "empty").exists()


def test_one_device_in_a_slurm_job_of_several_tasks(workspace, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    assert workspace.train("trainer.max_epochs=1").read_result()["status"] == "finished"


@pytest.mark.parametrize("model", sorted(path.name for path in FORMAT_1.iterdir()))
def test_runs_of_format_1_still_open(model, tmp_path):
    """These folders stand for users' own, so they are never made again."""
    folder = RunFolder(FORMAT_1 / model)
    result = folder.read_result()
    scores = evaluate(folder, [("cache_dir", str(tmp_path)), ("trainer.accelerator", "cpu")])
    assert scores == pytest.approx({k: result[k] for k in ("metric", "val", "test")}, abs=1e-4)


def test_a_table_may_gain_and_lose_columns(tmp_path):
    write_table(tmp_path / "t.csv", [{"a": 1, "b": 2}, {"a": 3, "c": 4}])
    assert (tmp_path / "t.csv").read_text() == "a,b,c\n1,2,nan\n3,nan,4\n"


def test_a_figure_that_fails_leaves_the_score(workspace, monkeypatch):
    monkeypatch.setattr("longhop.reporting.figures.draw_run", lambda folder: 1 / 0)
    attempt.train(workspace.experiment(f"{NOISY} trainer.max_epochs=1").config)
    (folder,) = workspace.folders()
    assert folder.status == "finished"
    assert "could not be drawn" in folder.train_log.read_text()
    with pytest.raises(UserError, match="Name a run's folder"):
        one_run(folder.last_checkpoint)


def test_data_without_folds_has_one_run_for_a_seed(workspace):
    plain, numbered = (workspace.experiment(f"{NOISY} {fold}") for fold in ("", "+dataset.fold=0"))
    assert plain.run_path(plain.load_graphs()) == numbered.run_path(numbered.load_graphs())
