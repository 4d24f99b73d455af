"""Running the commands that the benchmarks time."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
GENERATED = f"--config-dir={HERE / 'configs'}"  # offers dataset=shaped and dataset=geometric
# The baseline's depth never changes, so neither may longhop's. The rate does not affect the time.
KEEPS_AMP_DEPTH = "optimizer.lr=1e-9"


class Finished(NamedTuple):
    output: str
    seconds: float
    gigabytes: float  # the peak of the largest process


def run(*arguments: object, **environment: str) -> Finished:
    """Python with these arguments."""
    command, started = [sys.executable, *map(str, arguments)], time.perf_counter()
    path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path} | environment
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Finished(output, time.perf_counter() - started, usage.ru_maxrss * unit / 1e9)


def longhop(*arguments: object, **environment: str) -> Finished:
    return run("-m", "longhop", *arguments, **environment)


def results_in(study: Path) -> dict[Path, dict]:
    """By run folder, in the order in which they finished."""
    paths = sorted(study.glob("*/*/result.json"), key=lambda path: path.stat().st_mtime_ns)
    return {path.parent: json.loads(path.read_text()) for path in paths}


def baseline(*folders: Path) -> tuple[list[dict], float]:
    """The times of each run's config in plain PyG, under the names of result.json; and its GB."""
    done = run(HERE / "baseline.py", *folders)
    lines = (line for line in done.output.splitlines() if line.startswith("{"))
    return list(map(json.loads, lines)), done.gigabytes


def step_seconds(result: dict) -> float:
    """The median over the epochs after the first, batching included."""
    return statistics.median(result["train_seconds"][1:]) / result["steps_per_epoch"]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")
