"""The features of nodes, edges and links from the columns of their tables."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from longhop.data.graphs import Array
from longhop.data.schema import Columns
from longhop.data.tables import Table, categories, holds_numbers, numbers
from longhop.data.tables.cells import category_key
from longhop.errors import UserError, some

MAX_CATEGORIES = 100_000
MISSING = ""  # the label of every column's first category
_FEW = 20  # more words than this, which seldom repeat, are names and not categories


class Feature(NamedTuple):
    table: Table
    column: int
    rows: Array | slice = slice(None)  # of the table, for each row that gets the feature

    @property
    def name(self) -> str:
        return self.table.name(self.column)


class Encoded(NamedTuple):
    columns: Columns
    categories: Array | None  # [R, columns]
    values: Array | None

    def describe(self, level: str) -> str:
        sizes = self.columns.categories
        words = [
            f"{n} ({c - 1:,} categories)" for n, c in zip(self.columns.names, sizes, strict=False)
        ]
        names = [*words, *self.columns.names[len(sizes) :]]
        gaps = " A missing number counts as the mean." if self.columns.has_gaps else ""
        return f"Features of each {level}: {some(names) or 'none'}.{gaps}"


def without_copies(features: list[Feature], targets: list[Feature]) -> list[Feature]:
    """A table that was joined with that of the graphs has their targets in each row."""
    kept = []
    for feature in features:
        if copied := [target.name for target in targets if _copies(feature, target)]:
            note = f"{feature.name!r} of {feature.table.title} is left out: it is {copied[0]!r}."
            feature.table.notes.append(note)
        else:
            kept.append(feature)
    return kept


def _copies(feature: Feature, target: Feature) -> bool:
    """In all the rows where the target is known. Most columns differ in their first."""
    answers = target.table.cells[:, target.column]
    rows = zip(feature.table.cells[:, feature.column], np.r_[target.rows], strict=True)
    return all(_value(answers[row]) in (None, _value(cell)) for cell, row in rows)


@lru_cache(4096)
def _value(text: str) -> str | None:
    """Two programs write one number with more digits or fewer."""
    key = category_key(text.strip())
    with suppress(ValueError):
        return key and f"{float(key.replace(',', '.')):.6g}"
    return key


def learn(features: list[Feature], categorical: Collection[str], *, chosen: bool) -> Encoded:
    """Unless the user has `chosen` the columns, those that look like names are left out."""
    codes, values, labels = {}, {}, []
    for feature in features:
        table, column, name = feature.table, feature.column, feature.name
        if name in codes or name in values:
            raise UserError(f"the nodes and the graphs both have a feature {name!r}. Rename one.")
        if name not in categorical and holds_numbers(table, column):
            if not np.isnan(found := numbers(table, column)).all():
                values[name] = found[feature.rows].astype(np.float32)
            else:
                table.notes.append(f"{name!r} is left out: it is empty.")
            continue
        own, words = categories(table, column)
        is_names = len(words) > max(_FEW, (own >= 0).sum() / 2)
        if is_names and not chosen and name not in categorical:
            table.notes.append(f"{name!r} is left out: its {len(words):,} words look like names.")
        elif (own == own[0]).all() and not chosen:
            table.notes.append(f"{name!r} is left out: all its cells are the same.")
        elif len(words) > MAX_CATEGORIES:
            raise UserError(
                f"the column {name!r} of {table.title} has {len(words):,} categories, and the "
                f"limit is {MAX_CATEGORIES:,}. List it in dataset.ignore."
            )
        else:
            codes[name] = own[feature.rows] + 1
            labels.append((MISSING, *words))
    columns = Columns(
        categories=tuple(map(len, labels)),
        has_gaps=any(np.isnan(column).any() for column in values.values()),
        names=(*codes, *values),
        labels=tuple(labels),
    )
    return Encoded(columns, _stack(list(codes.values())), _stack(list(values.values())))


def apply(features: list[Feature], columns: Columns) -> tuple[Encoded, list[Array]]:
    """New rows' features as `columns` has them. Also each categorical column's cells.

    A category that it does not have gets the code −1.
    """
    codes, cells = [], []
    for feature, labels in zip(features, columns.labels, strict=False):
        own, words = categories(feature.table, feature.column)
        known = {category_key(label): code for code, label in enumerate(labels)}
        table = np.array([*(known.get(category_key(word), -1) for word in words), 0])
        codes.append(table[own][feature.rows])
        cells.append(np.array([*words, MISSING], object)[own][feature.rows])
    values = [numbers(f.table, f.column)[f.rows] for f in features[len(columns.labels) :]]
    return Encoded(columns, _stack(codes), _stack(values)), cells


def _stack(columns: list[Array]) -> Array | None:
    return np.stack(columns, axis=1) if columns else None
