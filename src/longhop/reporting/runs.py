"""Finding run folders, and reading what a report needs of them."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from longhop.run_folder import HARDWARE, RunFolder

Settings = dict[str, Any]

_DEPTH = 5  # a wrong path must not search a disk
_COMPARED = "model", "encoding", "objective", "optimizer", "scheduler", "trainer", "pretrained"
_HARDWARE = [f"trainer.{key}" for key in HARDWARE]


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    result: dict[str, Any]
    config: dict[str, Any]

    @property
    def replicate(self) -> tuple[int, int]:
        fold = self.result.get("fold")
        return self.result["seed"], -1 if fold is None else fold

    @property
    def is_finished(self) -> bool:
        return self.result["status"] == "finished"

    @cached_property
    def settings(self) -> Settings:
        return settings_of(self.config)

    def diagnosis(self) -> dict[str, Any] | None:
        """Unless it is of another epoch than the best, which the scores are of."""
        if not self.folder.diagnosis.exists():
            return None
        found, best = json.loads(self.folder.diagnosis.read_bytes()), self.result["best_epoch"]
        return found if found.get("epoch", best) == best else None


def flat(node: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A part goes by the name of its class."""
    if not isinstance(node, Mapping):
        yield prefix, str(node) if isinstance(node, list) else node
        return
    for key, value in node.items():
        if key == "_target_":
            yield prefix, re.sub(r"^(longhop|torch)\..*\.", "", str(value))
        else:
            yield from flat(value, f"{prefix}.{key}".lstrip("."))


def settings_of(config: Mapping[str, Any]) -> Settings:
    """What changes a result on given data: neither replicates, nor paths, nor devices."""
    found = dict(flat({group: config.get(group) for group in _COMPARED}))
    found["encoding"] = "+".join(sorted(config["encoding"])) or "none"
    for key in (key for key in found if key.startswith("trainer.limit_")):
        if isinstance(found[key], int):  # 1 is a batch, and 1.0 all of them
            found[key] = f"{found[key]} batches"
    found["trainer.precision"] = str(found["trainer.precision"]).removesuffix("-true")
    found |= {f"dataset.{key}": config["dataset"][key] for key in ("batch_size", "loss")}
    return {k: v for k, v in found.items() if k not in _HARDWARE and not k.endswith(".name")}


def walk(roots: Iterable[Path]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder once, with its files. It does not go into runs."""
    seen = set()
    for root in roots:
        for folder, children, files in os.walk(root, followlinks=True):
            path = Path(folder)
            is_new = (real := path.resolve()) not in seen
            goes_on = (
                is_new and "config.yaml" not in files and len(path.parts) - len(root.parts) < _DEPTH
            )
            children[:] = sorted(c for c in children if goes_on and not c.startswith("."))
            seen.add(real)
            if is_new:
                yield path, files


def is_run(path: Path, files: list[str]) -> bool:
    """Also one that has lost some of its files."""
    is_named_so = re.fullmatch(r"seed\d+(-fold\d+)?", path.name) is not None
    own = {"result.json", "config.yaml", "metrics.csv", "best.ckpt"}.intersection(files)
    return len(own) >= 2 - is_named_so


def read_runs(folders: Iterable[Path]) -> tuple[list[Run], list[str]]:
    """The runs, and a sentence on each folder that is damaged."""
    runs, problems = [], []
    for path in folders:
        try:
            runs.append(_read(RunFolder(path)))
        except Exception as error:  # a damaged file can lack anything
            cause = f"no {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
            problems.append(f"Damaged, and left out: {path} ({cause})")
    return runs, problems


def _read(folder: RunFolder) -> Run:
    if (result := folder.read_result()) is None:
        raise ValueError("it has no result.json")
    run = Run(folder, result, yaml.load(folder.config.read_bytes(), yaml.CSafeLoader))
    texts = result["dataset"], result["model"], result["metric"], result["data"]["fingerprint"]
    numbers = [*run.replicate, result["higher_is_better"], *result["train_seconds"]]
    if run.is_finished:
        numbers += [result[key] for key in ("val", "test", "num_parameters", "best_epoch")]
    if not all(isinstance(x, str) for x in (*texts, result["code_digest"])):
        raise ValueError("a name in result.json is not text")
    if not all(isinstance(x, int | float) for x in numbers):
        raise ValueError("a number in result.json is not one")
    hash(tuple(run.settings.items()))  # which fails here, and not in the middle of the report
    return run
