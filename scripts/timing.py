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


class Program:
    """Python with these arguments, started at once."""

    def __init__(self, *arguments: object, **environment: str) -> None:
        self.command, self.started = [sys.executable, *map(str, arguments)], time.perf_counter()
        path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": path} | environment,
        )

    def finish(self) -> Finished:
        self.process.stdin.close()
        output = self.process.stdout.read()
        _, status, usage = os.wait4(self.process.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(self.command)}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Finished(output, time.perf_counter() - self.started, usage.ru_maxrss * unit / 1e9)


class InTurns(Program):
    """A module that stands still after each epoch. Making one runs the first."""

    def __init__(self, module: str, *arguments: object) -> None:
        super().__init__(HERE / "in_turns.py", module, *arguments)
        self._wait()

    def next_epoch(self) -> None:
        print(file=self.process.stdin, flush=True)
        self._wait()

    def _wait(self) -> None:
        if not any(line.startswith("epoch ") for line in self.process.stdout):
            sys.exit(f"This ended early: {' '.join(self.command)}")


def run(*arguments: object, **environment: str) -> Finished:
    return Program(*arguments, **environment).finish()


def longhop(*arguments: object, **environment: str) -> Finished:
    return run("-m", "longhop", *arguments, **environment)


def results_in(study: Path) -> dict[Path, dict]:
    """By run folder, in the order in which they finished."""
    paths = sorted(study.glob("*/*/result.json"), key=lambda path: path.stat().st_mtime_ns)
    return {path.parent: json.loads(path.read_text()) for path in paths}


def json_lines(done: Finished) -> list[dict]:
    return [json.loads(line) for line in done.output.splitlines() if line.startswith("{")]


def baseline(*folders: Path) -> list[dict]:
    """The times of each run's config in plain PyG, under the names of result.json."""
    return json_lines(run(HERE / "baseline.py", *folders))


def step_seconds(result: dict) -> float:
    """The median over the epochs after the first, batching included."""
    return statistics.median(result["train_seconds"][1:]) / result["steps_per_epoch"]


def median_ratio(slower: list[float], faster: list[float]) -> float:
    """Of the times of epochs that ran in turns, without the first."""
    return statistics.median(a / b for a, b in zip(slower[1:], faster[1:], strict=True))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")
