"""The search's proposals, against a made-up score."""

import math
import tempfile
from types import SimpleNamespace

import pytest

from longhop.cli.hydra_app import grid, parse
from longhop.cli.search import Search
from longhop.errors import UserError


def search(settings, score, *, higher_is_better=False, folder=None, **options):
    """The settings of each job."""
    options = {"method": "random", "trials": 40, "seed": 0, "params": None} | options
    sweeper, jobs = Search(**options), []

    def status(job):
        jobs.append(dict(setting.split("=") for setting in job))
        result = {"dataset": "d", "metric": "m", "higher_is_better": higher_is_better}
        val = score(jobs[-1])
        state = "failed" if val is None else "finished"
        return SimpleNamespace(state=state, result=result | {"val": val})

    sweeper.launch = lambda batch: list(map(status, batch))
    with tempfile.TemporaryDirectory() as scratch:
        sweeper.config = {"output_dir": folder or scratch, "name": "search"}
        sweeper.explore(parse(settings))
    return jobs


@pytest.mark.parametrize("sign", [1, -1])
def test_bayesian_search_closes_in_on_the_best_and_avoids_failures(sign):
    def distance(job):
        return abs(math.log10(float(job["lr"])) + 4)

    def score(job):
        return None if float(job["lr"]) > 0.01 else sign * distance(job)

    space = ["lr=tag(log,interval(1e-6,1))"]
    bayesian = {"method": "bayesian", "at_once": 2, "random_trials": 10}
    led = search(space, score, higher_is_better=sign < 0, **bayesian)[20:]
    assert sum(map(distance, led)) < 0.6 * sum(map(distance, search(space, score)[20:]))


def test_a_repeated_search_keeps_its_trials_when_their_scores_change(tmp_path):
    space, options = ["a=interval(0,1)"], {"method": "bayesian", "folder": tmp_path}
    first = search(space, lambda job: float(job["a"]), at_once=1, trials=8, **options)
    again = search(space, lambda job: -float(job["a"]), at_once=3, trials=12, **options)
    assert again[:8] == first
    assert len({job["a"] for job in again}) == 12


def test_every_kind_of_range_and_the_replicates():
    space = ["a=int(interval(1,3))", "b=range(0,20,10)", "c=x,y", "seed=0,1", "dataset.fold=0,1"]
    jobs = search([*space, "d=7"], lambda _: 0.0)
    assert len(jobs) == 40 * 4
    seen = {key: "".join(sorted({job[key] for job in jobs})) for key in jobs[0]}
    assert seen == {"a": "123", "b": "010", "c": "xy", "d": "7", "seed": "01", "dataset.fold": "01"}
    assert search([*space, "d=7"], lambda _: 1.0, trials=10) == jobs[:40]


@pytest.mark.parametrize(
    ("settings", "options", "words"),
    [
        (["seed=0,1"], {}, "needs a range"),
        (["dataset=a,b"], {}, "different data sets"),
        (["dataset.split=random,scaffold"], {}, "or splits"),
        (["a=tag(log,interval(0,1))"], {}, "positive"),
        (["a=1,2"], {"trials": 0}, "trials must be"),
        (["a=1,2", "seed=range(9999)"], {}, "at most"),
    ],
)
def test_an_impossible_search_is_refused(settings, options, words):
    with pytest.raises(UserError, match=words):
        search(settings, lambda _: 0.0, **options)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["a=interval(0,1)"], "hydra/sweeper=random"),
        (["a=range(1000000000)"], "values"),
        (["a=range(0)"], "values"),
        (["a=range(999)", "b=range(999)"], "at most"),
    ],
)
def test_an_impossible_grid_is_refused(settings, words):
    with pytest.raises(UserError, match=words):
        grid(parse(settings))


def test_every_trial_runs_on_every_split():
    jobs = search(["a=interval(0,1)", "dataset.split_seed=0,1"], lambda _: 0.0, trials=3)
    assert [job["dataset.split_seed"] for job in jobs] == ["0", "1"] * 3


def test_other_hardware_keeps_the_trials(tmp_path):
    for extra in [], ["trainer.devices=2", "logger=wandb"]:
        search(["a=interval(0,1)", *extra], lambda _: 0.0, trials=2, folder=tmp_path)
    assert len(list(tmp_path.rglob("trials-*.json"))) == 1
