"""A comparison as cells, which every format but CSV shows alike."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from longhop.reporting.comparison import Comparison, Group

LEGEND = (
    "Mean ± standard deviation over n seeds and folds, best on validation first. "
    "* marks a model's best config, by the validation of shared replicates. "
    "Seconds are those of training."
)
_KEY_COLUMNS = 3  # more settings than this share one column


class Cell(NamedTuple):
    text: str
    order: float | None = None  # if it is a number


class Grid(NamedTuple):
    title: str
    headings: list[str]
    is_number: list[bool]
    rows: list[list[Cell]]
    notes: list[str]
    legend: str = LEGEND


def plain(value: object) -> str:
    """On one line, and without what a terminal would obey."""
    return "".join(c if c.isprintable() else " " for c in str(value))


def _setting(value: object) -> str:
    return (
        "none" if value is None else str(value).lower() if isinstance(value, bool) else plain(value)
    )


def short_keys(keys: list[str]) -> dict[str, str]:
    """Without their group, where that leaves no doubt."""
    short = [key.partition(".")[2] or key for key in keys]
    return {key: s if short.count(s) == 1 else key for key, s in zip(keys, short, strict=True)}


def describe_settings(group: Group, keys: list[str]) -> str:
    own = group.first.settings
    return " ".join(
        f"{s}={_setting(own[key])}" for key, s in short_keys(keys).items() if key in own
    )


def score_cell(group: Group, key: str) -> Cell:
    if (mean := group.mean(key)) is None:
        return Cell("")
    form, std = ".4f" if mean == 0 or 0.001 <= abs(mean) < 1e4 else ".4g", group.std(key)
    return Cell(f"{mean:{form}}" + ("" if std is None else f" ± {std:{form}}"), mean)


def count_cell(group: Group, key: str) -> Cell:
    return Cell("") if (mean := group.mean(key)) is None else Cell(f"{mean:,.0f}", mean)


def published_cell(group: Group) -> Cell:
    return Cell(group.published[0], float(group.published[0])) if group.published else Cell("")


def grid_of(comparison: Comparison) -> Grid:
    groups, keys, result = comparison.groups, comparison.keys, comparison.result
    words = {"Model": [Cell(plain(g.model) + " *" * g.is_chosen) for g in groups]}
    if len(keys) > _KEY_COLUMNS:
        words["Settings"] = [Cell(describe_settings(group, keys)) for group in groups]
    else:
        for key, short in short_keys(keys).items():
            values = (group.first.settings.get(key, "") for group in groups)
            words[plain(short)] = [
                Cell(_setting(v), v if isinstance(v, int | float) else None) for v in values
            ]
    numbers = {
        "Validation": [score_cell(group, "val") for group in groups],
        "Test": [score_cell(group, "test") for group in groups],
        "Published": list(map(published_cell, groups)),
        "n": [Cell(str(len(group.finished)), len(group.finished)) for group in groups],
        "Parameters": [count_cell(group, "num_parameters") for group in groups],
        "Seconds": [count_cell(group, "train_seconds") for group in groups],
    }
    columns = words | numbers | {"Notes": [Cell("; ".join(group.notes)) for group in groups]}
    better = "higher" if result["higher_is_better"] else "lower"
    title = plain(f"{comparison.title}: {result['metric']}, {better} is better")
    return from_columns(title, columns, numbers, groups, comparison.notes)


def from_columns(
    title: str,
    columns: dict[str, list[Cell]],
    numbers: Collection[str],
    groups: Sequence[Group],
    notes: Iterable[str],
) -> Grid:
    """Without the empty columns, and with the sources of the published figures."""
    columns = {name: cells for name, cells in columns.items() if any(cell.text for cell in cells)}
    sources = dict.fromkeys(group.published[1] for group in groups if group.published)
    return Grid(
        title,
        list(columns),
        [name in numbers for name in columns],
        list(map(list, zip(*columns.values(), strict=True))),
        [*map(plain, notes), *([f"Published: {'; '.join(sources)}."] if sources else [])],
    )
