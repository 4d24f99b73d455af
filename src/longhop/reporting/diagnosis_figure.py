"""The figure of `longhop diagnose`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from longhop.reporting.figures import log_scale, save_figure, whole_ticks

Found = dict[str, Any]

_DECADES = 6  # of influence, in the colours of the drawn graph


def draw_diagnosis(found: Found, path: Path) -> None:
    """`found` is what diagnosis.json holds."""
    layers: dict[str, dict[str, str]] = {
        "Dirichlet energy": {"energy": "raw", "normalised_energy": "normalised"},
        "Effective rank": {"rank": ""},
        "Cosine distance (MAD)": {"mad_neighbours": "neighbours", "mad_far": "far nodes ± s.e."},
        "Sensitivity of the last layer ± s.e.": {"sensitivity": ""},
    }
    panels: list[Callable[[Axes, Found], None]] = [
        partial(_by_layer, *item) for item in layers.items()
    ]
    panels += [_by_distance, _shares, _example]
    panels += [_depths] if "q" in found.get("by_layer", ()) else []
    figure = Figure(figsize=(16, 7.4), layout="constrained")
    figure.suptitle(f"{found['title']}: {found['verdict']}", parse_math=False)
    places = figure.add_gridspec(2, 4)
    for number, draw in enumerate(panels):
        is_wide = draw is _example and len(panels) == 7
        draw(figure.add_subplot(places[1, 2:] if is_wide else places[divmod(number, 4)]), found)
    save_figure(figure, path)


def _column(rows: list[dict[str, float]], name: str) -> np.ndarray:
    values = np.array([row.get(name, np.nan) for row in rows], float)
    return np.where(np.isfinite(values), values, np.nan)


def _by_layer(title: str, labels: dict[str, str], axes: Axes, found: Found) -> None:
    rows = found["layers"]
    for name, label in labels.items():
        errors = np.nan_to_num(_column(rows, f"{name}_error"))
        axes.errorbar(range(len(rows)), _column(rows, name), errors, marker=".", label=label)
    if "rank" in labels:
        axes.set_ylim(bottom=0)
    else:
        log_scale(axes, np.concatenate([_column(rows, name) for name in labels]))
    if len(labels) > 1:
        axes.legend(frameon=False)
    axes.set(title=title, xlabel="layer")
    whole_ticks(axes.xaxis)


def _mark_depth(axes: Axes, found: Found) -> None:
    if found["depth"] < len(found["distances"]) - 1:
        axes.axvline(found["depth"] + 0.5, color="k", linestyle=":", label="the model's depth")
    axes.set(xlabel="hops", xlim=(-0.6, len(found["distances"]) - 0.4))
    whole_ticks(axes.xaxis)


def _by_distance(axes: Axes, found: Found) -> None:
    values, errors = (
        _column(found["distances"], name) for name in ("influence", "influence_error")
    )
    axes.errorbar(range(len(values)), values, errors, marker=".")
    log_scale(axes, values)
    _mark_depth(axes, found)
    axes.set(title="Influence by distance ± s.e.")


def _shares(axes: Axes, found: Found) -> None:
    nodes, influence = (_column(found["distances"], name) for name in ("nodes", "influence"))
    axes.bar(range(len(nodes)), nodes / nodes.sum(), color="0.82", label="of the nodes")
    axes.plot(influence / (influence.sum() or 1), marker=".", label="of the influence")
    _mark_depth(axes, found)
    axes.set(title="Share at each distance")
    axes.legend(frameon=False)


def _example(axes: Axes, found: Found) -> None:
    values = np.nan_to_num(found["example"]["influence"], posinf=0)
    graph = nx.empty_graph(len(values))
    graph.add_edges_from((u, v) for u, v in found["example"]["edges"] if u != v)
    graph = graph.subgraph(nx.node_connected_component(graph, 0))
    places, own = nx.kamada_kawai_layout(graph), sorted(graph)
    x, y = np.array([places[node] for node in own]).T
    nx.draw_networkx_edges(graph, places, ax=axes, edge_color="0.75", width=0.7)
    shares = values[own] / (values.max() or 1)
    least = np.clip(shares[shares > 0].min(initial=1), 10.0**-_DECADES, 0.1)
    size, colours = min(90, 6000 / len(own)), colormaps["viridis"]
    axes.scatter(x, y, size, "white", edgecolors="0.6", zorder=2)
    dots = axes.scatter(x, y, size, shares, cmap=colours, norm=LogNorm(least, 1), zorder=3)
    axes.scatter(x[0], y[0], 4 * size + 60, "none", edgecolors="red", zorder=4)
    axes.figure.colorbar(dots, ax=axes, label="of the largest; white is none", shrink=0.85)
    axes.set(title="Influence on the ringed node")
    axes.set_axis_off()


def _depths(axes: Axes, found: Found) -> None:
    columns = found["by_layer"]
    layers = np.arange(len(columns["q"]))
    axes.bar(layers, columns["q"], label="depth distribution q")
    if "mean_gate" in columns:
        axes.plot(layers, columns["mean_gate"], "C1.-", label="mean gate")
    axes.set(title="AMP's depth and filters", xlabel="layer", ylim=(0, 1))
    axes.legend(frameon=False)
    whole_ticks(axes.xaxis)
