"""longhop train"""

import re
import sys
import traceback
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import env_override
from hydra.types import RunMode

from hydra_plugins._longhop import register
from longhop import ranks, signals, slurm
from longhop.allocator import use_huge_pages
from longhop.cli.hydra_app import run_jobs
from longhop.cli.launchers import JobFailedError, label_of
from longhop.cli.resuming import resumable
from longhop.errors import CodeChangedError, UserError
from longhop.launching.attempt import failure_noted, train
from longhop.launching.job import Job
from longhop.launching.local import local_ranks, run_locally


class _NeedsMultirun(BaseException):
    """Hydra ignores a launcher or a sweeper without -m, and would train on the login node."""


def main(arguments: list[str]) -> None:
    use_huge_pages()
    slurm.use_allotted_cpus()
    register()
    try:
        try:
            run_jobs("train", ["--multirun"] * _implies_multirun(arguments) + arguments, _task)
        except _NeedsMultirun:  # a config file has chosen one
            run_jobs("train", ["--multirun", *arguments], _task)
    except JobFailedError:
        sys.exit(1)


def _implies_multirun(arguments: list[str]) -> bool:
    has_mode = any(re.fullmatch(r"-[mci]|--(multirun|cfg|info).*", each) for each in arguments)
    return not has_mode and any(re.match("hydra/(launcher|sweeper)=", each) for each in arguments)


def _task(config: dict[str, Any]) -> float | None:
    hydra = HydraConfig.get()
    if hydra.mode == RunMode.MULTIRUN:  # under a launcher that is not longhop's
        return _in_sweep(Job(config, label_of(hydra.overrides.task), hydra.job.num))
    if [hydra.runtime.choices[f"hydra/{g}"] for g in ("launcher", "sweeper")] != ["local", "grid"]:
        raise _NeedsMultirun
    job = Job(config)
    with resumable(job):
        try:
            _train(job)
        except Exception as error:
            if signals.received:
                raise
            # Or Hydra would add lines of its own.
            is_bug = not isinstance(error, UserError | OSError)
            sys.exit(traceback.format_exc() if is_bug else f"Error: {error}")
    return None


def _in_sweep(job: Job) -> float:
    """Returns the validation score, which is what a sweeper optimises."""
    job.record.reset(settings=job.label)
    try:
        with failure_noted(job.record):
            _train(job, is_recorded=True)
    except CodeChangedError as error:
        sys.exit(f"Error: {error}")
    finally:
        signals.raise_if_received()
    return job.record.result()["val"]


def _train(job: Job, *, is_recorded: bool = False) -> None:
    """In this process, where a debugger reaches it, unless ranks have to be started."""
    if ranks.is_rank() or local_ranks(job) == job.nodes == 1:
        with env_override(ranks.meeting_point(job.number)):
            train(job.config, job.record if is_recorded else None)
        return
    run_locally([job])
    if error := job.record.read().get("error"):
        has_more = job.record.traceback.exists()
        raise UserError(error + f"\nThe traceback is in {job.record.traceback}" * has_more)
