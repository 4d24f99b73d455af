"""What kind of target users' labels are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from longhop.data.graphs import Array
from longhop.data.schema import Level, Target
from longhop.errors import UserError, some

if TYPE_CHECKING:
    from longhop.data.tables import Table

TaskName = Literal["auto", "regression", "binary", "multilabel", "multiclass"]

MAX_CLASSES = 10_000
_FEW = 10  # distinct whole numbers, which are taken for classes


class Labels(NamedTuple):
    y: Array  # [R, outputs] with NaN where missing, or classes [R] with −1
    target: Target

    @property
    def known(self) -> Array:
        """[R], the rows that have a label."""
        return self.y >= 0 if self.y.ndim == 1 else (~np.isnan(self.y)).sum(axis=1) > 0

    @property
    def strata(self) -> Array:
        """[R], the classes that splits should share in proportion."""
        if self.target.kind == "multilabel" and self.target.size == 1:
            return self.y[:, 0] == 1
        return self.y if self.y.ndim == 1 else np.zeros(len(self.y), int)

    def describe(self) -> str:
        target, y = self.target, self.y
        if target.kind == "existence":
            return f"Target: whether two nodes are linked, from {len(y):,} ordered pairs that are."
        if target.kind == "multiclass":
            counts = np.bincount(y[y >= 0], minlength=target.size)
            classes = [f"{label} ({n:,})" for label, n in zip(target.labels, counts, strict=True)]
            what, missing = f"multiclass, with {some(classes)}", y < 0
        else:
            what, missing = target.kind, np.isnan(y)
        if target.kind == "multilabel":
            positive = repr(target.labels[1]) if target.labels else "positive"
            what = f"{'binary' if target.size == 1 else what}, {(y == 1).sum():,} {positive}"
        gaps = f"; {missing.sum():,} labels are missing" if missing.any() else ""
        names = some([repr(name) for name in target.names])
        return f"Target of each {target.level}: {names}; {what}{gaps}. dataset.task changes this."


def no_labels(count: int, level: Level) -> Labels:
    """For `objective=masked`."""
    return Labels(np.empty((count, 0)), Target(level, "masked", 0))


def existence(count: int) -> Labels:
    return Labels(np.ones((count, 1)), Target("link", "existence", 1))


def is_binary(values: Array) -> bool:
    known = values[~np.isnan(values)]
    return bool(np.isin(known, (0, 1)).all() or np.isin(known, (-1, 1)).all())


def from_numbers(values: Array, level: Level, names: Sequence[str], task: TaskName) -> Labels:
    """`values` is [R, columns], with NaN where missing."""
    if np.isnan(values).all():
        raise UserError(f"the target {names[0]!r} has no values.")
    binary = [is_binary(column) for column in values.T]
    if task == "auto":
        task = "multilabel" if all(binary) else "multiclass" if _are_classes(values) else task
    if task == "auto" and _mixes_kinds(values, binary):
        one, other = (names[binary.index(is_two)] for is_two in (True, False))
        raise UserError(
            f"the target {one!r} is binary, and {other!r} is not. Train on them apart, or set "
            "dataset.task=regression."
        )
    target = Target(level, "regression", values.shape[1], tuple(names))
    if task in ("auto", "regression"):
        return Labels(values, target)
    if task != "multiclass" and all(binary):
        return Labels(values.clip(min=0), replace(target, kind="multilabel"))
    if values.shape[1] > 1:
        needs = "one target" if task == "multiclass" else "targets that are all 0 or 1, yes or no"
        raise UserError(f"dataset.task={task} needs {needs}.")
    classes = np.unique(values[~np.isnan(values)])
    codes = np.where(np.isnan(values[:, 0]), -1, classes.searchsorted(values[:, 0]))
    return from_classes(codes, [f"{c:.15g}" for c in classes], level, names[0], task)


def _mixes_kinds(values: Array, binary: list[bool]) -> bool:
    varied = (len(np.unique(column[~np.isnan(column)])) > 1 for column in values.T)
    return any(is_two and varies for is_two, varies in zip(binary, varied, strict=True))


def _are_classes(values: Array) -> bool:
    known = values[~np.isnan(values)]
    classes = np.unique(known)
    few = len(classes) <= min(_FEW, len(known) / 2)
    return (
        values.shape[1] == 1 and few and bool((np.diff(classes) == 1).all() and classes[0] % 1 == 0)
    )


def from_classes(
    codes: Array, labels: list[str], level: Level, name: str, task: TaskName
) -> Labels:
    count = len(labels)
    if not 2 <= count <= (MAX_CLASSES if task in ("auto", "multiclass") else 2):
        allowed = f"2 to {MAX_CLASSES:,}" if task in ("auto", "multiclass") else "2"
        raise UserError(
            f"the target {name!r} has {count:,} classes ({some(labels)}), and must have "
            f"{allowed}. dataset.task says what kind of target it is."
        )
    target = Target(level, "multiclass", count, (name,), tuple(labels))
    if task in ("auto", "multiclass"):
        return Labels(codes, target)
    y = np.where(codes < 0, np.nan, codes)[:, None]
    return Labels(y, replace(target, kind="multilabel", size=1))


def from_table(table: "Table", columns: Sequence[int], level: Level, task: TaskName) -> Labels:
    from longhop.data.tables import categories, holds_numbers, numbers

    if not columns:
        return no_labels(len(table), level)
    names = [table.name(column) for column in columns]
    may_be_classes = len(columns) == 1 and task != "regression"
    if may_be_classes and (task == "multiclass" or not holds_numbers(table, columns[0])):
        codes, labels = categories(table, columns[0])
        codes, labels = _with_minus(codes, labels, table.text(columns[0]))
        if task == "auto" and len(labels) > max(_FEW, (codes >= 0).sum() / 2):
            row = int(np.argmax(codes >= 0))
            raise UserError(
                f"in {table.where(row)}, {table.cell(row, columns[0])} is not a number, and "
                f"{len(labels):,} different cells are unlikely to be classes. If they are, "
                "set dataset.task=multiclass."
            )
        return from_classes(codes, labels, level, names[0], task)
    values = np.stack([numbers(table, column) for column in columns], axis=1)
    table.raise_faults()
    return from_numbers(values, level, names, task)


def _with_minus(codes: Array, labels: list[str], cells: Array) -> tuple[Array, list[str]]:
    """Beside a class called +, a dash is the class of the negatives, and no gap."""
    is_minus = (cells == "-") | (cells == "–")
    if "+" not in labels or not is_minus.any():
        return codes, labels
    return np.where(is_minus, 0, codes + (codes >= 0)), ["-", *labels]
