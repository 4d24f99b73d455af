"""A config's learning curves and diagnostics, to be drawn beside others'."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from longhop.reporting.comparison import Group
from longhop.reporting.runs import Run
from longhop.run_folder import read_table

Points = list[tuple[float, float]]

_POINTS = 200  # of a learning curve


class Chart(NamedTuple):
    title: str
    x: str
    log: bool


CHARTS = {
    "val": Chart("Validation score", "epoch", False),
    "train_loss": Chart("Training loss", "epoch", True),
    "energy": Chart("Dirichlet energy", "layer", True),
    "normalised_energy": Chart("Normalised energy", "layer", True),
    "sensitivity": Chart("Sensitivity", "layer", True),
    "rank": Chart("Effective rank", "layer", False),
    "influence": Chart("Influence", "distance", True),
}


def curves_of(group: Group, problems: list[str]) -> dict[str, Points]:
    """Learning curves are means over the replicates. Layers are of the first, as depths differ."""
    curves = _learning(group, problems)
    for run in sorted(group.finished, key=lambda run: not run.folder.diagnosis.exists())[:1]:
        try:
            curves |= _layers(run)
        except Exception:  # a damaged file can lack anything
            problems.append(f"Damaged, so not drawn: the diagnostics of {run.folder.path}")
    return curves


def _epochs(path: Path) -> np.ndarray:
    header, *rows = path.read_text(encoding="utf-8").splitlines()
    columns = [header.split(",").index(name) for name in ("epoch", "val", "train_loss")]
    return np.loadtxt(rows or ["none"], delimiter=",", usecols=columns, ndmin=2)


def _learning(group: Group, problems: list[str]) -> dict[str, Points]:
    """As far as all the runs went."""
    tables = []
    for run in group.finished:
        try:
            tables.append(_epochs(run.folder.metrics))
        except (OSError, ValueError):
            problems.append(f"Damaged, so not drawn: {run.folder.metrics}")
    if not tables:
        return {}
    length = min(map(len, tables))
    rows = np.unique(np.linspace(0, length - 1, _POINTS).round().astype(int))
    epochs, *means = np.mean([table[rows] for table in tables], axis=0).T.tolist()
    return {
        name: [(round(x), float(f"{y:.5g}")) for x, y in zip(epochs, values, strict=True)]
        for name, values in zip(("val", "train_loss"), means, strict=True)
    }


def _layers(run: Run) -> dict[str, Points]:
    """From `longhop diagnose`, or else the snapshot that is nearest the best epoch."""
    rows: list[dict[str, float]] = []
    if found := run.diagnosis():
        rows = found["layers"] + found["distances"]
    elif run.folder.diagnostics.exists():
        rows, best = read_table(run.folder.diagnostics), run.result["best_epoch"]
        nearest = min((row["epoch"] for row in rows), key=lambda epoch: abs(epoch - best))
        rows = [row for row in rows if row["epoch"] == nearest]
    curves = {
        name: [(float(row[chart.x]), float(row[name])) for row in rows if row.get(name) is not None]
        for name, chart in CHARTS.items()
    }
    return {name: points for name, points in curves.items() if points}
