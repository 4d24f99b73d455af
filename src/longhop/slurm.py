"""Asking Slurm about jobs and partitions, and putting a job back in its queue."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from longhop import signals
from longhop.errors import UserError

_FREE_RESTARTS = 2  # these may go into filling the cache


def _ask(*command: str) -> list[str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"Cannot ask Slurm on this machine: {error}") from error
    if done.returncode:
        raise UserError(f"Slurm refused: {done.stderr.strip()}")
    return done.stdout.splitlines()


def queue(job_ids: Iterable[str]) -> dict[str, str]:
    """The state, such as PENDING, of each of these jobs that has not ended."""
    if not (arrays := sorted({job.partition("_")[0] for job in job_ids})):
        return {}
    jobs = ",".join([*arrays, arrays[0]])  # asked about one job, it fails if that is forgotten
    lines = _ask("squeue", "--noheader", "--all", "--array", "--format=%i %T", f"--jobs={jobs}")
    return dict(line.split() for line in lines)


def has_gpus(partition: str | None) -> bool:
    """Of a partition, or of the default one, which Slurm marks with a star."""
    chosen = [f"--partition={partition}"] if partition else []
    rows = [line.split() for line in _ask("sinfo", "--noheader", "--format=%P %G", *chosen)]
    return any("gpu" in gres for name, gres in rows if partition or name.endswith("*"))


def use_allotted_cpus() -> None:
    """Call it before torch is imported, which would otherwise count all the node's cores."""
    if cpus := os.environ.get("SLURM_CPUS_PER_TASK"):
        os.environ.setdefault("OMP_NUM_THREADS", cpus)


@contextmanager
def requeued_if_out_of_time(runs: Path, give_up: Callable[[str], object] = print) -> Iterator[None]:
    """At the time limit, or when pre-empted. Any rank may ask, as the first may be stuck.

    `runs` is the job's run folder, or the study that its runs are in.
    """
    started = time.time()
    try:
        yield
    finally:
        if signals.received and (job := _own_id()):
            is_at_limit = signals.received == signals.TIME_LIMIT
            try:
                if is_at_limit and _is_stuck(runs, started):
                    give_up(
                        "Not requeued, as no epoch ends within the time limit. Raise the limit."
                    )
                elif is_at_limit or _is_in_grace_time(job):
                    _ask("scontrol", "requeue", job)
                    print(f"Job {job} is out of time, and was requeued.", file=sys.stderr)
            except UserError as error:
                print(f"Job {job} was not requeued: {error}", file=sys.stderr)


def _own_id() -> str | None:
    if array := os.environ.get("SLURM_ARRAY_JOB_ID"):  # whose id alone stands for all its tasks
        return f"{array}_{os.environ['SLURM_ARRAY_TASK_ID']}"
    return os.environ.get("SLURM_JOB_ID")


def _is_stuck(runs: Path, started: float) -> bool:
    saved = *runs.glob("last.ckpt"), *runs.glob("*/seed*/last.ckpt")
    has_saved = any(path.stat().st_mtime > started for path in saved)
    return not has_saved and int(os.environ.get("SLURM_RESTART_COUNT", 0)) >= _FREE_RESTARTS


def _is_in_grace_time(job: str) -> bool:
    """Slurm requeues a pre-empted job itself, but not one that ends in the time it is granted."""
    fields = " ".join(_ask("scontrol", "show", "job", job))
    return "JobState=RUNNING" in fields and re.search(r"\bPreemptTime=(?!None)", fields) is not None
