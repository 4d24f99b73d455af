"""How far the sweeps in a folder have come."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from longhop import job_record
from longhop.job_record import JobRecord, count_states, statuses


def find_jobs(folders: Iterable[tuple[Path, list[str]]]) -> list[JobRecord]:
    return [
        JobRecord(path.absolute() / name)
        for path, names in folders
        for name in sorted(names)
        if path.name == job_record.FOLDER and re.fullmatch(r"[0-9a-f]{12}\.json", name)
    ]


def describe_jobs(records: Sequence[JobRecord]) -> Iterator[str]:
    """Of each sweep that has not finished: its counts, and the failures that no run shows."""
    by_study = defaultdict(list)
    for job in statuses(records):
        by_study[job.record.study].append(job)
    for study, jobs in by_study.items():
        if any(job.state != "finished" for job in jobs):
            yield f"Jobs of {study}: {count_states(jobs)}"
        for job in jobs:
            if job.state == "failed" and job.result.get("status") != "failed":
                yield job.describe()
