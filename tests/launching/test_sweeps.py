"""Sweeps on one machine, through the command."""

import json
import os
import re
import shlex
import time
from dataclasses import replace

import pytest
from support.outcome import assert_same_outcome
from support.unruly import UNRULY, seen_by_job
from support.workspace import NUMBERED, TINY, finish, longhop, start

from longhop.launching.worker import Share


def test_failures_of_any_kind_spare_the_other_jobs_and_only_they_run_again(
    workspace, unruly, monkeypatch
):
    choice = f"{TINY} {UNRULY} model.dropout=0.2"
    sweep = f"{choice} {NUMBERED} +optimizer.fault=raise,kill,none,7"
    done = workspace.command(sweep, "-m")
    assert done.returncode == 1
    summary = done.stderr.strip().splitlines()
    assert summary[0] == "Jobs: 3 failed, 1 finished."
    for line, words in zip(
        summary[1:4], ["ZeroDivision", "SIGKILL", "fault=7 is not"], strict=True
    ):
        assert words in line
    by_error = {
        folder.read_result().get("error", "")[:12]: folder for folder in workspace.folders()
    }
    assert set(by_error) == {"", "ZeroDivision", "Its process "}
    assert "unruly.py" in by_error["ZeroDivision"].train_log.read_text()
    assert by_error["Its process "].status == "failed"
    assert seen_by_job(unruly)[2][0]["steps"] == 6
    report = longhop("report", workspace.output_dir).stdout
    assert "3 failed, 1 finished" in report
    assert report.count("Failed: ") == 3

    monkeypatch.delenv("FAULTS")
    before = by_error[""].result.read_bytes()
    again = longhop(*shlex.split(summary[4].partition("longhop ")[2]))
    assert (again.stdout.count("Skipping"), again.stdout.count("Resuming after epoch 1")) == (1, 2)
    assert "Jobs: 3 finished, 1 failed." in again.stderr
    assert by_error[""].result.read_bytes() == before
    alone = workspace.train(f"{choice} name=alone")
    for folder in by_error.values():
        assert_same_outcome(folder, alone)


def test_eight_jobs_at_once_build_a_cold_cache_once_and_share_the_cores(
    workspace, unruly, tmp_path, monkeypatch
):
    """The data is large enough to be generated in workers, which must not keep a job alive."""
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    cold = replace(workspace, cache_dir=tmp_path / "cache")
    choice = f"{TINY} {UNRULY} {NUMBERED} encoding=lappe encoding.lappe.width=2 seed=range(8)"
    overrides = cold.overrides(f"{choice} dataset.train.graphs_per_size=500 dataset.batch_size=250")
    overrides.remove("name=test")
    done = longhop("train", "-m", "hydra.launcher.jobs=8", *overrides)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("Finished: seed=") == 8
    (study,) = workspace.output_dir.iterdir()
    logs = "".join(path.read_text() for path in study.glob("jobs/*.log"))
    work = [line for line in logs.splitlines() if re.match("Generating|Computing", line)]
    assert len(work) == len(set(work)) == 4
    threads = {ranks[0]["threads"] for ranks in seen_by_job(unruly).values()}
    assert threads == {1}


@pytest.mark.parametrize(
    ("slots", "ranks", "visible", "expected"),
    [
        (4, 1, "a", ["a", "a", "a", "a"]),
        (4, 1, "ab", ["a", "b", "a", "b"]),
        (2, 2, "abcd", ["ab", "cd"]),
        (3, 2, "abc", ["ab", "ca", "bc"]),
    ],
)
def test_gpus_are_shared_out_in_turn(slots, ranks, visible, expected):
    shares = [Share(slot, slots, ranks) for slot in range(slots)]
    assert ["".join(share.gpus(list(visible))) for share in shares] == expected
    assert shares[0].threads(16) == 16 // (slots * ranks)


def test_a_second_process_leaves_a_run_alone_and_jobs_end_with_their_command(workspace, unruly):
    choice = f"{TINY} {UNRULY} +optimizer.pause=0.05 trainer.max_epochs=9999"
    first = workspace.start(f"{choice} seed=0,1", "-m")
    next(line for line in first.stdout if line.startswith("epoch"))
    second = workspace.command(f"{choice} seed=0", "-m")
    assert (second.returncode, "Another process is training" in second.stderr) == (1, True)
    assert [result["status"] for result in workspace.results()] == ["running"]
    first.kill()
    finish(first)  # returns once the job has closed its output too
    assert [result["status"] for result in workspace.results()] == ["interrupted"]


def test_ctrl_c_stops_all_jobs_and_starts_no_more(workspace):
    overrides = workspace.overrides(f"{TINY} trainer.max_epochs=9999 seed=0,1,2")
    process = start("train", "-m", "hydra.launcher.jobs=2", *overrides, start_new_session=True)
    while process.poll() is None and len(list(workspace.output_dir.rglob("metrics.csv"))) < 2:
        time.sleep(0.1)
    os.killpg(process.pid, 2)
    done = finish(process)
    assert (done.returncode, "Traceback" in done.stderr) == (130, False)
    assert "To resume" in done.stderr
    assert [result["status"] for result in workspace.results()] == ["interrupted"] * 2
    assert "2 interrupted, 1 not started" in longhop("report", workspace.output_dir).stdout


def test_changed_code_stops_a_sweep_and_harms_no_run(workspace):
    folder = workspace.train(TINY)
    folder.write_result(folder.read_result() | {"code_digest": "other", "status": "running"})
    done = workspace.command(f"{TINY} model.width=8,4", "-m")
    assert (done.returncode, "reuse=true" in done.stderr) == (1, True)
    assert [result["status"] for result in workspace.results()] == ["running"]


def test_hydras_own_launcher_and_sweeper_work_too(workspace):
    own = "hydra/launcher=basic hydra/sweeper=basic"
    done = workspace.command(f"{TINY} {own} model=gin model.norm=none optimizer.lr=1e20,0.01")
    assert (done.returncode, "diverged" in done.stderr) == (1, True)
    assert sorted(result["status"] for result in workspace.results()) == ["failed", "finished"]


def test_a_search_finds_its_runs_again_and_averages_over_seeds(workspace):
    search = "hydra/sweeper=bayesian hydra.sweeper.random_trials=1 hydra.launcher.jobs=2"
    choice = f"{TINY} {search} seed=0,1 optimizer.lr=tag(log,interval(1e-4,0.1))"
    done = workspace.command(f"{choice} hydra.sweeper.trials=3")
    assert done.returncode == 0, done.stderr
    means = {}
    for folder in workspace.folders():
        rate = re.search(r"lr: (.*)", folder.config.read_text())[1]
        means[rate] = means.get(rate, 0) + folder.read_result()["val"] / 2
    best = min(means, key=means.get)
    assert f"Best of 3 trials: optimizer.lr={best} (mean val {means[best]:.4f})" in done.stdout
    assert workspace.command(f"{choice} hydra.sweeper.trials=4").returncode == 0
    assert len(workspace.folders()) == 8


def test_a_damaged_record_is_named(workspace):
    (jobs := workspace.output_dir / "jobs").mkdir(parents=True)
    (jobs / f"{'a' * 12}.json").write_text("[")
    (jobs / f"{'b' * 12}.json").write_text(json.dumps({"settings": "seed=1"}))
    report = longhop("report", workspace.output_dir).stdout
    assert "1 failed, 1 not started" in report
    assert f"{'a' * 12}.json" in report
