"""What a study knows of a sweep's job, also before it has a run folder."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock

from longhop import ranks, slurm
from longhop.errors import UserError
from longhop.files import write_text
from longhop.run_folder import RunFolder

FOLDER = "jobs"

State = Literal["finished", "running", "queued", "not started", "interrupted", "failed"]


class JobRecord:
    """A small JSON file with `settings`, and in time `folder`, `slurm_id`, `output` or `error`."""

    def __init__(self, path: Path) -> None:
        self.path, self.study = path, path.parents[1]
        self.traceback = path.with_suffix(".traceback")
        self._lock = FileLock(path.with_name(".lock"))

    def read(self) -> dict[str, str]:
        try:
            return {key: str(value) for key, value in json.loads(self.path.read_bytes()).items()}
        except FileNotFoundError:
            return {}
        except (ValueError, AttributeError):
            return {"error": "Its record is damaged"}

    def reset(self, **fields: str | Path) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock:
            self.traceback.unlink(missing_ok=True)
            self._write(fields)

    def clear_error(self) -> None:
        with self._lock:
            self.reset(**{k: v for k, v in self.read().items() if k not in ("error", "failed_at")})

    def update(self, **fields: str | Path) -> None:
        with self._lock:
            self._write({**self.read(), **fields})

    def _write(self, fields: dict[str, str | Path]) -> None:
        """Paths are relative, so that a study can be moved."""
        plain = {
            key: value.relative_to(self.study).as_posix() if isinstance(value, Path) else value
            for key, value in fields.items()
        }
        write_text(self.path, json.dumps(plain, indent=2) + "\n")

    @property
    def folder(self) -> RunFolder | None:
        return RunFolder(self.study / path) if (path := self.read().get("folder")) else None

    def result(self) -> dict[str, Any]:
        with suppress(UserError):  # a report names damaged runs itself
            return (folder.read_result() or {}) if (folder := self.folder) else {}
        return {}

    def fail(self, error: str, traceback: str = "") -> None:
        """Of several ranks' errors the first is the cause, and the run is marked with that."""
        with self._lock:
            if "error" not in self.read():
                if traceback:
                    write_text(self.traceback, traceback)
                self.update(error=error, failed_at=ranks.meeting(os.environ))
        if (folder := self.folder) and folder.result.exists():
            with suppress(UserError), folder.locked():  # a run that is alive speaks for itself
                self._mark_failed(folder)

    def _mark_failed(self, folder: RunFolder) -> None:
        result, error = self.result(), self.read()["error"]
        if result.get("status") in ("running", "failed") and error not in result.get("error", ""):
            folder.write_result(result | {"status": "failed", "error": error})
            folder.log(self.traceback.read_text("utf-8") if self.traceback.exists() else error)


class JobStatus(NamedTuple):
    record: JobRecord
    state: State
    result: dict[str, Any]
    error: str = ""

    @property
    def is_missing(self) -> bool:
        """Neither done, nor on its way."""
        return self.state not in ("finished", "queued", "running")

    def describe(self) -> str:
        noted, record = self.record.read(), self.record
        text = f"{self.state.capitalize()}: {noted.get('settings') or 'the job'}"
        if self.state != "failed":
            return text
        output = record.study / noted["output"] if "output" in noted else record.path
        where = record.traceback if record.traceback.exists() else output
        return f"{text} ({self.error.partition(chr(10))[0]}). See {where}"


def statuses(records: Sequence[JobRecord]) -> list[JobStatus]:
    """Slurm is asked first, so that a job that ends meanwhile is not taken for lost."""
    try:
        queue = slurm.queue(filter(None, (each.read().get("slurm_id") for each in records)))
    except UserError:  # the study may have been copied off its cluster
        queue = None
    return [_status(record, queue) for record in records]


def _status(record: JobRecord, queue: dict[str, str] | None) -> JobStatus:
    noted, result = record.read(), record.result()
    status, job = result.get("status"), noted.get("slurm_id")
    if status == "finished":
        return JobStatus(record, "finished", result)
    if queue and job in queue:
        return JobStatus(record, "queued" if queue[job] == "PENDING" else "running", result)
    if "error" in noted:
        return JobStatus(record, "failed", result, noted["error"])
    if job and queue is not None and status != "interrupted":
        lost = f"Slurm's job {job} has ended early: cancelled, or killed for its memory or time"
        return JobStatus(record, "failed", result, lost)
    known = status if status in ("running", "interrupted", "failed") else None
    return JobStatus(
        record, known or ("queued" if job else "not started"), result, result.get("error", "")
    )


def count_states(jobs: Iterable[JobStatus]) -> str:
    counts = Counter(job.state for job in jobs)
    return ", ".join(f"{count} {state}" for state, count in counts.most_common())
