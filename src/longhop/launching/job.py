"""A job: a resolved config, which is all that its processes are given."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from longhop import job_record
from longhop.files import value_digest
from longhop.job_record import JobRecord
from longhop.run_folder import CIRCUMSTANCES, HARDWARE, study_path


@dataclass(frozen=True)
class Job:
    config: dict[str, Any]
    label: str = ""  # the settings that tell it from the other jobs of its sweep
    number: int = 0
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def study(self) -> Path:
        return study_path(str(self.config.get("output_dir")), self.config.get("name"))

    @property
    def record(self) -> JobRecord:
        """The same when the job is repeated elsewhere, or with other paths."""
        identity = {k: v for k, v in self.config.items() if k not in CIRCUMSTANCES}
        identity["trainer"] = {k: v for k, v in self._trainer.items() if k not in HARDWARE}
        return JobRecord(self.study / job_record.FOLDER / f"{value_digest(identity)[:12]}.json")

    # The config has not been checked yet. With a wrong value, one process starts and says so.

    @property
    def _trainer(self) -> dict[str, Any]:
        return trainer if isinstance(trainer := self.config.get("trainer"), dict) else {}

    @property
    def devices(self) -> int | None:
        """On each node. None stands for all its GPUs."""
        devices = self._trainer.get("devices")
        if devices == "auto":
            return 1 if self.is_on_cpu else None
        return _count(len(devices) if isinstance(devices, list) else devices)

    @property
    def names_its_gpus(self) -> bool:
        return isinstance(self._trainer.get("devices"), list)

    @property
    def nodes(self) -> int:
        return _count(self._trainer.get("num_nodes"))

    @property
    def is_on_cpu(self) -> bool:
        return self._trainer.get("accelerator") == "cpu"


def _count(value: object) -> int:
    return max(value, 1) if isinstance(value, int) else 1
