"""A run's figures: its learning curve, and what its layers did through training."""

import io
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from longhop.files import atomic
from longhop.run_folder import RunFolder, read_table

_DPI = 110
_TITLES = {
    "energy": "Dirichlet energy",
    "normalised_energy": "Normalised Dirichlet energy",
    "sensitivity": "Sensitivity of the last layer ± s.e.",
}
_LAYER_TITLES = {"q": "Depth distribution q", "mean_gate": "Mean gate"}


def whole_ticks(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def log_scale(axes: Axes, values: Iterable[float]) -> None:
    """Unless the values are too alike to need it."""
    shown = [value for value in values if 0 < value < np.inf]
    if shown and max(shown) > 20 * min(shown):
        axes.set_yscale("log", nonpositive="mask")


def draw_run(folder: RunFolder) -> None:
    """Write the figures that the run has the tables for."""
    result = folder.read_result()
    if result is not None and folder.diagnostics.exists():
        _draw_diagnostics(folder, result)
    if result is not None and folder.layers.exists():
        _draw_depth(folder, result)


def warm_up() -> None:
    """Load the fonts and the formula parser, which takes as long as drawing does."""
    figure = Figure()
    figure.subplots().semilogy([1e-3, 1])
    figure.savefig(io.BytesIO(), format="png", dpi=_DPI)


def save_figure(figure: Figure, path: Path) -> None:
    with atomic(path) as temporary:
        figure.savefig(temporary, format="png", dpi=_DPI)


def _draw_depth(folder: RunFolder, result: dict[str, Any]) -> None:
    """Each column of layers.csv through training, and at the best epoch."""
    rows = read_table(folder.layers)
    names = [name for name in rows[0] if name in _LAYER_TITLES]
    if not names:  # a model from outside has columns of its own
        return
    epoch, layer = (np.array([row[key] for row in rows], int) for key in ("epoch", "layer"))
    figure = Figure(figsize=(10, 3.2 * len(names)), layout="constrained")
    figure.suptitle(f"{result['model']} on {result['dataset']}", parse_math=False)
    panels = figure.subplots(len(names), 2, squeeze=False, width_ratios=[2, 1])
    for name, (history, best) in zip(names, panels, strict=True):
        values = np.full((layer.max(), epoch.max()), np.nan)  # blank where a layer is not active
        values[layer - 1, epoch - 1] = [row[name] for row in rows]
        extent = 0.5, epoch.max() + 0.5, 0.5, layer.max() + 0.5
        image = history.imshow(
            values, origin="lower", aspect="auto", interpolation="nearest", extent=extent, vmin=0
        )
        figure.colorbar(image, ax=history)
        history.set(title=_LAYER_TITLES[name], xlabel="epoch", ylabel="layer")
        best.bar(np.arange(1, len(values) + 1), values[:, result["best_epoch"] - 1])
        best.set(title=f"At the best epoch, {result['best_epoch']}", xlabel="layer")
        whole_ticks(history.xaxis, history.yaxis, best.xaxis)
    save_figure(figure, folder.depth_figure)


def _draw_diagnostics(folder: RunFolder, result: dict[str, Any]) -> None:
    figure = Figure(figsize=(14, 3.6))
    figure.subplots_adjust(left=0.05, right=1.01, bottom=0.14, top=0.83, wspace=0.3)
    figure.suptitle(f"{result['model']} on {result['dataset']}", parse_math=False)
    curve, *panels = figure.subplots(1, 4)
    epochs = read_table(folder.metrics)
    curve.plot([row["epoch"] for row in epochs], [row["val"] for row in epochs])
    curve.plot(result["best_epoch"], result["val"], "o", label="best")
    curve.set(title=f"Validation {result['metric']}", xlabel="epoch")
    curve.legend(frameon=False)
    colours = ScalarMappable(Normalize(0, len(epochs)), "viridis_r")
    for panel, name in zip(panels, _TITLES, strict=True):
        _draw_layers(panel, name, read_table(folder.diagnostics), colours)
    whole_ticks(*(axes.xaxis for axes in (curve, *panels)))
    figure.colorbar(colours, ax=[curve, *panels], label="epoch", pad=0.015, fraction=0.08)
    save_figure(figure, folder.figure)


def _draw_layers(
    axes: Axes, name: str, rows: list[dict[str, float]], colours: ScalarMappable
) -> None:
    for epoch, group in groupby(rows, itemgetter("epoch")):
        layers = list(group)
        numbers, values = ([row[key] for row in layers] for key in ("layer", name))
        colour = colours.to_rgba(np.array(epoch))
        axes.plot(numbers, values, color=colour, linewidth=1.2)
    if name == "sensitivity":
        axes.errorbar(numbers, values, [row["sensitivity_error"] for row in layers], color=colour)
    log_scale(axes, (row[name] for row in rows))
    axes.set(title=_TITLES[name], xlabel="layer")
