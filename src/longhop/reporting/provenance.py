"""All configs in one table, each with what it takes to repeat it."""

import re
import shlex
import statistics
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress

from longhop.reporting.comparison import Comparison, Group
from longhop.reporting.grid import (
    Cell,
    Grid,
    count_cell,
    from_columns,
    plain,
    published_cell,
    score_cell,
)
from longhop.reporting.published import is_official
from longhop.reporting.runs import Run
from longhop.run_folder import CIRCUMSTANCES

_LEGEND = (
    "Mean ± standard deviation over the seeds and folds. An epoch's seconds are the median of "
    "the training passes. The range is in hops, from longhop diagnose."
)
_UNSAID = "seed", "dataset.fold", *CIRCUMSTANCES
_NUMBERS = "Validation", "Test", "Published", "Parameters", "Seconds an epoch", "Range"

FullLength = Callable[[str], int | None]  # a preset's epochs, if it is one of longhop's


def one_table(
    comparisons: Sequence[Comparison], full_length: FullLength, vouched: Collection[str]
) -> Grid:
    """By name, then by data set, and then the best on validation first."""
    rows = [(each.title, group) for each in comparisons for group in each.groups if group.finished]
    rows.sort(key=lambda row: str(row[1].finished[0].config["name"]))
    cells = [_row(title, group, full_length, vouched) for title, group in rows]
    columns = {name: [row[name] for row in cells] for name in (cells[0] if cells else ())}
    grid = from_columns("Results", columns, _NUMBERS, [group for _, group in rows], [])
    return grid._replace(legend=_LEGEND)


def _row(
    title: str, group: Group, full_length: FullLength, vouched: Collection[str]
) -> dict[str, Cell]:
    runs, first = group.finished, group.finished[0]
    preset = preset_of(first)
    is_unknown = preset is not None and not is_official(first, vouched)
    notes = [*group.notes, *["not known to be the official data"] * is_unknown]
    seconds = [seconds for run in runs for seconds in run.result["train_seconds"]]
    ranges = [found for run in runs if (found := _range(run)) is not None]
    row = {
        "Name": first.config["name"],
        "Data": title,
        "Model": group.model,
        "Metric": first.result["metric"],
        "Validation": score_cell(group, "val"),
        "Test": score_cell(group, "test"),
        "Published": published_cell(group),
        "Seeds": _listed(run.replicate[0] for run in runs),
        "Folds": _listed(run.replicate[1] for run in runs if run.replicate[1] >= 0),
        "Schedule": _schedule(first, full_length(preset) if preset else None),
        "Parameters": count_cell(group, "num_parameters"),
        "Seconds an epoch": f"{statistics.median(seconds):.3g}" if seconds else "",
        "Range": f"{statistics.fmean(ranges):.1f}" if ranges else "",
        "Hardware": "; ".join(sorted({_hardware(run) for run in runs})),
        "Command": _command(runs),
        "Notes": "; ".join(notes),
    }
    return {name: x if isinstance(x, Cell) else Cell(plain(x)) for name, x in row.items()}


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, sorted(set(numbers))))


def _overrides(run: Run) -> list[str]:
    return list(map(str, run.config.get("overrides") or ()))


def preset_of(run: Run) -> str | None:
    found = (re.fullmatch(r"experiment=(.+)", each) for each in reversed(_overrides(run)))
    return next((match[1] for match in found if match), None)


def _schedule(run: Run, full_length: int | None) -> str:
    trainer = run.config["trainer"]
    epochs, limit = trainer["max_epochs"], trainer["limit_train_batches"]
    text = f"{'up to ' if trainer.get('patience') else ''}{epochs:,} epochs"
    if isinstance(limit, int) or limit < 1:
        text += f" cut to {run.result.get('steps_per_epoch')} steps"
    return text + (f", shortened from {full_length:,}" if epochs < (full_length or 0) else "")


def _hardware(run: Run) -> str:
    """Threads say nothing of a GPU, which CUDA names by its maker."""
    if not (found := run.result.get("environment")):
        return ""
    name, devices, threads = (found.get(key) for key in ("hardware", "devices", "threads"))
    text = name if devices == 1 else f"{devices} × {name}"
    return text if "NVIDIA" in text else f"{text}, {threads} thread{'s' * (threads != 1)}"


def _range(run: Run) -> float | None:
    with suppress(Exception):  # the curves name a damaged file
        return float((run.diagnosis() or {})["summary"]["range"])
    return None


def _command(runs: Sequence[Run]) -> str:
    """Without what leaves the result the same. A run that was made from Python has none."""
    if "overrides" not in runs[0].config:
        return ""
    unsaid = rf"[+~]*({'|'.join(map(re.escape, _UNSAID))})([.=]|$)"
    settings = [each for each in _overrides(runs[0]) if not re.match(unsaid, each)]
    seeds, folds = zip(*(run.replicate for run in runs), strict=True)
    settings += [f"seed={_listed(seeds)}"] * any(seeds)
    settings += [f"dataset.fold={_listed(folds)}"] * (min(folds) >= 0)
    return shlex.join(["longhop", "train", *["-m"] * (len(runs) > 1), *settings])
