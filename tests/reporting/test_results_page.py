"""The committed results, their page, and the sweeps that make them."""

import pytest
from reproduce import SWEEPS
from results_page import PAGE, RESULTS, finished_runs, rewritten

from longhop.cli.hydra_app import compose_each


def test_the_page_is_what_the_committed_runs_give():
    page = PAGE.read_text(encoding="utf-8")
    assert rewritten(page, RESULTS) == page
    assert str(RESULTS) not in page


def test_each_committed_run_is_a_job_of_the_sweeps_as_they_are_now():
    keys = "name", "seed", "dataset", "model", "encoding", "optimizer", "scheduler"
    jobs = [job for name, own in SWEEPS for job in compose_each([f"name={name}", *own.split()])]
    wanted = [[job[key] for key in keys] for job in jobs]
    runs = finished_runs(RESULTS)
    assert runs
    for run in runs:
        assert [run.config[key] for key in keys] in wanted, run.folder.path


def test_the_compared_models_end_within_one_budget():
    """After training, since AMP adds layers."""
    runs = finished_runs(RESULTS / "comparison")
    assert len(runs) == sum(name.startswith("comparison") for name, _ in SWEEPS)
    for run in runs:
        assert run.result["num_parameters"] == pytest.approx(100_000, rel=0.06), run.folder.path
