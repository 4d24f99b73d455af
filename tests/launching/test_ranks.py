"""Runs that several processes share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.unruly import UNRULY, seen_by_job
from support.workspace import MODELS, NUMBERED, TINY, compose, finish, longhop

from longhop.cli.list import options
from longhop.training.evaluation import evaluate

DDP = "trainer=ddp trainer.devices=2"
# With LONGHOP_ALL_MODELS set, each wrapper meets each backbone, which takes minutes.
CHOICES = MODELS if "LONGHOP_ALL_MODELS" in os.environ else [f"model={m}" for m in options("model")]
CHOICES = [
    *(choice for choice in CHOICES if choice != "model=plain"),
    "model=amp model/backbone=gatedgcn model.depth._target_=support.restless.Restless",
    "model=plain model/backbone=pyg "
    "model.backbone.layer._target_=torch_geometric.nn.TransformerConv "
    "+model.backbone.layer.root_weight=false",  # which leaves weights unused
    "model=gatedgcn dataset=zinc encoding=lappe encoding.lappe.width=4 objective=masked",
    "model=gatedgcn dataset=pcqm_contact",
]


@pytest.mark.slow
def test_every_model_ends_the_same_on_both_ranks_and_scores_the_same_on_one(
    workspace, unruly, tmp_path
):
    """Through the installed command, under -m, on five validation and seven test graphs."""
    (tmp_path / "case").mkdir()
    for number, choice in enumerate(CHOICES):
        small = TINY.replace("model.width=8", "model.width=16").replace("size=4", "size=5")
        config = compose(*workspace.overrides(f"{choice} {small} {UNRULY} {DDP}"))
        text = "# @package _global_\n" + yaml.dump(config)
        (tmp_path / f"case/c{number}.yaml").write_text(text)
    (tmp_path / "cases.yaml").write_text(
        "defaults: [_self_, case: c0, override hydra/launcher: local, override hydra/sweeper: grid,"
        " override hydra/job_logging: none]\nhydra: {searchpath: ['pkg://longhop.configs']}"
    )
    cases = ",".join(f"c{number}" for number in range(len(CHOICES)))
    command = [Path(sys.executable).with_name("longhop"), "train", "-m", "-cp", tmp_path]
    done = subprocess.run(
        [*command, "-cn", "cases", f"case={cases}", NUMBERED], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    seen = seen_by_job(unruly)
    assert len(seen) == len(workspace.folders()) == len(CHOICES)
    for number, (first, second) in seen.items():
        assert first == second, CHOICES[number]
    for folder in workspace.folders():
        result = folder.read_result()
        assert result["environment"]["devices"] == 2
        assert folder.train_log.read_text().count("epoch 1/2") == 1
        scores = {key: result[key] for key in ("metric", "val", "test")}
        assert evaluate(folder) == pytest.approx(scores, abs=1e-5), folder.path


def test_uneven_shares_give_the_step_of_one_process(workspace):
    """Batches of 5, 5 and 2 graphs. Batch norm and dropout are each rank's own."""
    choice = f"{TINY} model.dropout=0 model.norm=none dataset.batch_size=5 optimizer.lr=0.01"
    done = workspace.command(f"{choice} {DDP}")
    assert (done.returncode, done.stderr) == (0, "")
    (shared,), alone = workspace.results(), workspace.train(f"{choice} name=one").read_result()
    assert shared["test"] == pytest.approx(alone["test"], abs=1e-6)


def test_a_rank_that_fails_fails_its_run_with_its_own_error(workspace, unruly):
    done = workspace.command(f"{TINY} {DDP} {UNRULY} +optimizer.fault=raise_on_rank_1,none", "-m")
    assert (done.returncode, "Jobs: 1 failed, 1 finished" in done.stderr) == (1, True)
    (failed,) = (folder for folder in workspace.folders() if folder.status == "failed")
    assert failed.read_result()["error"] == "ZeroDivisionError: on rank 1"
    assert "unruly.py" in failed.train_log.read_text()


def test_sigterm_stops_both_ranks(workspace):
    process = workspace.start(f"{TINY} {DDP} trainer.max_epochs=9999")
    next(line for line in process.stdout if line.startswith("epoch"))
    process.terminate()
    done = finish(process)  # returns once the ranks have closed their output too
    assert (done.returncode, workspace.results()[0]["status"]) == (143, "interrupted")
    assert done.stderr.count("To resume") == 1


def test_several_nodes_need_an_address(workspace):
    done = longhop("train", *workspace.overrides("trainer.num_nodes=2"))
    assert (done.returncode, "MASTER_ADDR" in done.stderr) == (1, True)
