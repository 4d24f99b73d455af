"""The files of one run."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path, PurePath
from typing import Any

from filelock import FileLock, Timeout

from longhop.errors import UserError
from longhop.files import write_text

FORMAT_VERSION = 1
# The keys of a config, and those of its `trainer`, that leave a run the same.
CIRCUMSTANCES = (
    "name", "data_dir", "cache_dir", "output_dir", "reuse", "logger", "diagnostics", "overrides",
)  # fmt: skip
HARDWARE = "accelerator", "devices", "num_nodes", "compile", "cuda_graphs"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.result = path / "result.json"
        self.metrics = path / "metrics.csv"
        self.diagnostics = path / "diagnostics.csv"
        self.influence = path / "influence.csv"
        self.diagnosis = path / "diagnosis.json"
        self.layers = path / "layers.csv"
        self.depth_figure = path / "depth.png"
        self.figure = path / "diagnostics.png"
        self.train_log = path / "train.log"
        self.best_checkpoint = path / "best.ckpt"
        self.last_checkpoint = path / "last.ckpt"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder and be its only writer. The lock dies with its process."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise UserError(
                f"Another process is training {self.path}. Wait for it, or choose another name."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def read_result(self) -> dict[str, Any] | None:
        if not self.result.exists():
            return None
        try:
            result = json.loads(self.result.read_bytes())
            version = result["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{self.result} is damaged ({error}). Move it away to have it made again."
            ) from error
        check_format(version, self.result)
        return result

    @property
    def status(self) -> str:
        """A checkpoint that was copied without its result counts as finished."""
        return (self.read_result() or {}).get("status", "finished")

    def write_result(self, result: Mapping[str, Any]) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION, **result}, indent=2, allow_nan=False)
        write_text(self.result, text + "\n")

    def log(self, text: str) -> None:
        with self.train_log.open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} {text}\n")


def study_path(output_dir: str | Path, name: object) -> Path:
    """The folder of the runs of one name."""
    parts = PurePath(str(name))
    if not parts.parts or parts.is_absolute() or ".." in parts.parts:
        raise UserError(f"name={name!r} must name a folder inside output_dir.")
    return Path(output_dir).expanduser().resolve() / parts


def find_checkpoints(path: Path) -> list[Path]:
    """`path` itself if it is a file, or else the best checkpoint of each run in that folder."""
    if path.is_file():
        return [path]
    # Run folders lie at most three levels below output_dir; a wrong path must not search a disk.
    name = RunFolder(path).best_checkpoint.name
    return sorted(each for depth in range(4) for each in path.glob("*/" * depth + name))


def one_run(path: Path) -> RunFolder:
    """The run in `path`, which may also be a folder above it that holds no other."""
    runs = [checkpoint.parent for checkpoint in find_checkpoints(path)] or [path]
    if len(runs) > 1:
        raise UserError(f"{path} has {len(runs)} runs. Name one, such as {runs[0]}")
    if path.is_file() and path != RunFolder(runs[0]).best_checkpoint:
        raise UserError(f"{path} is a file. Name a run's folder, whose best epoch is taken.")
    return RunFolder(runs[0])


def check_format(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format {version}, from a newer longhop. Upgrade to read it.")


def write_table(path: Path, rows: Sequence[Mapping[str, float]]) -> None:
    text = io.StringIO()
    names = dict.fromkeys(name for row in rows for name in row)  # a resumed run may measure more
    writer = csv.DictWriter(text, names, restval="nan", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, text.getvalue())


def read_table(path: Path) -> list[dict[str, float]]:
    with path.open(newline="", encoding="utf-8") as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]
