"""The commands, each in a process of its own."""

import shlex
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from support.workspace import PRESETS, finish, longhop, start

from longhop.training.checkpoints import read_checkpoint

SMALL = "model.num_layers=2 model.width=8 model.dropout=0.1 dataset.batch_size=4"


def assert_short_failure(done, *words):
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert len(done.stderr.splitlines()) <= 8
    for word in words:
        assert word in done.stderr


def test_list_and_help_need_no_torch():
    for arguments, word in (
        (["list"], PRESETS[0]),
        (["--help"], "evaluate"),
        (["train", "--help"], "num_layers"),
    ):
        command = [sys.executable, "-X", "importtime", "-m", "longhop", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert word in done.stdout
        assert " torch\n" not in done.stderr


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("model.widht=8", ["no key model.widht", "Did you mean width?"]),
        ("modle=gin", ["no key modle", "Did you mean model?"]),
        ("experimnt=zinc/gin", ["Did you mean experiment?"]),
        ("model=gcnn", ["model has no option gcnn", "Did you mean gcn?"]),
        ("model/backbon=gin", ["model/backbon"]),
        ("experiment=zinc/gnn", ["has no option gnn", "longhop list"]),
        ("experiment=zinc", ["has no option zinc", "longhop list"]),
        ("name=café (1)", ["\"name='café (1)'\""]),
        ("gin", ["key=value"]),
        ("seed=0,1", ["--multirun"]),
        ("seed=${nothing}", ["nothing"]),
        ("model.width=-4", ["model.width=-4 is not possible"]),
    ],
)
def test_a_mistake_gets_a_short_message(tmp_path, argument, words):
    assert_short_failure(longhop("train", argument, cwd=tmp_path), *words)
    assert not list(tmp_path.iterdir())


def test_a_missing_file_without_a_network(tmp_path):
    done = longhop("prepare", "dataset=peptides_func", "data_dir=here", cwd=tmp_path)
    path = tmp_path / "here/peptides-functional/raw/peptide_multi_class_dataset.csv.gz"
    assert_short_failure(
        done, "no connection", str(path), "https://www.dropbox.com/s/ol2v01usvaxbsr8"
    )


def test_prepare_train_and_evaluate_a_moved_run(workspace, tmp_path):
    workspace = replace(workspace, cache_dir=tmp_path / "my cache [é]")
    choice = f"{SMALL} dataset=zinc encoding=rwse encoding.rwse.width=4 trainer.max_epochs=2"
    assert "9 / 4 / 4 graphs" in longhop("prepare", *workspace.overrides(choice)).stdout
    done = workspace.command(choice)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Reading" not in done.stdout
    (folder,), (result,) = workspace.folders(), workspace.results()
    assert f"test mae {result['test']:.4f}" in done.stdout
    assert str(folder.figure) in done.stdout
    assert folder.figure.read_bytes().startswith(b"\x89PNG")
    scores = longhop("evaluate", folder.path.rename(tmp_path / "moved")).stdout.split()
    assert float(scores[-1]) == pytest.approx(result["test"], abs=1e-5)
    assert longhop("evaluate", tmp_path).stdout.split() == scores  # it holds no other run
    assert_short_failure(longhop("evaluate", workspace.cache_dir), "best.ckpt", "seed0")


def test_signals_then_the_printed_command_end_with_the_unbroken_weights(workspace):
    choice = f"{SMALL} trainer.max_epochs=120"
    arguments = ["train", *(o for o in workspace.overrides(choice) if o != "name=test")]
    for number in signal.SIGINT, signal.SIGKILL, signal.SIGTERM:
        process = start(*arguments)
        next(line for line in process.stdout if line.startswith("epoch"))
        process.send_signal(number)
        done = finish(process)
        if number != signal.SIGKILL:
            assert done.returncode == 128 + number
            assert "Traceback" not in done.stderr
            assert workspace.results()[0]["status"] == "interrupted"
            arguments = shlex.split(done.stderr.splitlines()[-1])[1:]
    assert "Resuming after epoch" in longhop(*arguments).stdout
    (resumed,) = workspace.folders()
    weights = [
        read_checkpoint(f.last_checkpoint)["state_dict"] for f in (resumed, workspace.train(choice))
    ]
    torch.testing.assert_close(*weights, rtol=0, atol=0)
