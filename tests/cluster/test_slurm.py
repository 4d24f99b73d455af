"""Jobs on a real Slurm, whose node has no network."""

import re
from pathlib import Path

import pytest
import torch
from support.one_node_slurm import wait_until
from support.outcome import assert_same_outcome
from support.unruly import UNRULY, seen_by_job
from support.workspace import NUMBERED, TINY

from longhop.training.evaluation import evaluate

SCRIPT = Path(__file__).parents[2] / "scripts/train.sbatch"
SLOW = f"{TINY} {UNRULY} model.dropout=0.2 trainer.max_epochs=30 +optimizer.pause=0.04"


def submit(slurm, workspace, choice, *flags, **options):
    overrides = workspace.overrides(f"hydra/launcher=slurm {choice}")
    done = slurm.run("longhop", "train", *flags, *overrides, **options)
    return re.findall(r"to Slurm as (\d+)", done.stdout), done


def report(slurm, workspace):
    return slurm.run("longhop", "report", workspace.output_dir).stdout


def wait_for_an_epoch(workspace, after=0):
    wait_until(lambda: any(result["epochs"] > after for result in workspace.results()))


def test_an_array_with_a_failing_and_a_killed_job(slurm, workspace, unruly, monkeypatch):
    sweep = f"{TINY} {UNRULY} {NUMBERED} +optimizer.fault=none,raise,kill"
    (array,), _ = submit(
        slurm, workspace, f"{sweep} +hydra.launcher.additional_parameters.hold=true", "-m"
    )
    assert "3 queued" in report(slurm, workspace)
    assert submit(slurm, workspace, sweep, "-m")[0] == []
    slurm.run("scontrol", "release", array)
    slurm.wait_until_idle()
    states = {job["ArrayTaskId"]: job["JobState"] for job in slurm.jobs(array)}
    assert states == {"0": "COMPLETED", "1": "FAILED", "2": "FAILED"}
    shown = report(slurm, workspace)
    assert "2 failed, 1 finished" in shown
    assert re.search(r"Failed: .*ZeroDivisionError", shown)
    assert re.search(r"Failed: \+optimizer.fault=kill .*ended early", shown)

    monkeypatch.delenv("FAULTS")
    (array,), done = submit(slurm, workspace, f"{sweep} hydra.launcher.wait=true", "-m")
    assert (len(slurm.jobs(array)), "Jobs: 3 finished" in done.stdout) == (2, True)
    for folder in workspace.folders():
        assert_same_outcome(folder, workspace.folders()[0])


def test_two_tasks_share_a_run_also_without_multirun_and_through_a_requeue(
    slurm, workspace, unruly
):
    choice = f"{SLOW} trainer.devices=2 trainer.accelerator=auto"
    (job,), _ = submit(slurm, workspace, choice)
    wait_for_an_epoch(workspace)
    slurm.run("scancel", "--signal=USR2", job)
    slurm.wait_until_idle()
    (fields,), (folder,) = slurm.jobs(job), workspace.folders()
    assert (fields["NumTasks"], fields["Restarts"], fields["JobState"]) == ("2", "1", "COMPLETED")
    first, second = seen_by_job(unruly)[0]
    assert first == second
    result = folder.read_result()
    assert result["environment"]["devices"] == 2
    assert evaluate(folder)["test"] == pytest.approx(result["test"], abs=1e-5)
    assert workspace.command(f"{choice} name=unbroken").returncode == 0
    assert_same_outcome(*workspace.folders())


def test_a_job_goes_on_after_its_time_limit_and_after_preemption(slurm, workspace, unruly):
    choice = f"{SLOW} hydra.launcher.cpus_per_task=2"
    (job,), _ = submit(slurm, workspace, choice)
    wait_for_an_epoch(workspace)
    slurm.run("scancel", "--signal=USR2", job)
    wait_until(lambda: workspace.results()[0]["status"] == "interrupted")
    wait_for_an_epoch(workspace, after=workspace.results()[0]["epochs"])
    slurm.run("srun", "--partition=urgent", "--cpus-per-task=2", "true")
    slurm.wait_until_idle()
    (fields,), (folder,) = slurm.jobs(job), workspace.folders()
    assert (fields["Restarts"], fields["JobState"]) == ("2", "COMPLETED")
    assert folder.train_log.read_text().count("Resuming after") == 2
    assert folder.read_result()["environment"]["threads"] == 2
    torch.set_num_threads(2)
    assert_same_outcome(folder, workspace.train(f"{SLOW} optimizer.pause=0 name=unbroken"))


def test_a_cancelled_job_stays_cancelled(slurm, workspace, unruly):
    (job,), _ = submit(slurm, workspace, SLOW)
    wait_for_an_epoch(workspace)
    slurm.run("scancel", job)
    slurm.wait_until_idle()
    assert slurm.jobs(job)[0]["JobState"] == "CANCELLED"
    assert "1 interrupted" in report(slurm, workspace)


def test_the_sbatch_script_sweeps_on_two_tasks_and_requeues(slurm, workspace, unruly, tmp_path):
    overrides = workspace.overrides(f"{SLOW} {NUMBERED} trainer.max_epochs=12 seed=0,1")
    overrides.remove("name=test")
    options = "--parsable", "--ntasks-per-node=2", "--cpus-per-task=1", "--gres=none"
    job = slurm.run("sbatch", *options, SCRIPT, "-m", *overrides, cwd=tmp_path).stdout.strip()
    wait_for_an_epoch(workspace)
    slurm.run("scancel", "--signal=USR2", job)
    slurm.wait_until_idle()
    (fields,) = slurm.jobs(job)
    assert (fields["Restarts"], fields["JobState"]) == ("1", "COMPLETED")
    assert [path.name for path in workspace.output_dir.iterdir()] == [f"slurm-{job}"]
    assert [result["status"] for result in workspace.results()] == ["finished"] * 2
    assert all(first == second for first, second in seen_by_job(unruly).values())


def test_resources_follow_from_the_trainer(slurm, workspace):
    """The partition's one node is down, so these jobs only wait."""
    choice = f"{TINY} hydra.launcher.partition=gpu trainer.accelerator=auto"
    (job,), done = submit(
        slurm, workspace, f"{choice} trainer.devices=4 model.width=8,0", "-m", check=False
    )
    (fields,) = slurm.jobs(job)
    assert (fields["TresPerNode"].endswith("gpu:4"), fields["NumTasks"]) == (True, "4")
    assert (done.returncode, "Jobs: 1 queued, 1 failed" in done.stderr) == (1, True)
    refused = submit(slurm, workspace, f"{TINY} seed=1 hydra.launcher.partition=none", check=False)[
        1
    ]
    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    assert "partition" in refused.stderr
    leaky = f"{TINY} seed=2 +hydra.job.env_set.WANDB_API_KEY=made-up"
    assert "Export the key" in submit(slurm, workspace, leaky, check=False)[1].stderr


def test_a_search_waits_for_its_scores(slurm, workspace):
    search = "hydra/sweeper=bayesian hydra.sweeper.trials=3 hydra.sweeper.at_once=2"
    arrays, done = submit(slurm, workspace, f"{TINY} {search} optimizer.lr=interval(0.001,0.1)")
    assert (len(arrays), "Best of 3 trials" in done.stdout) == (2, True)
