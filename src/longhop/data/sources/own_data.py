"""What the sources of users' own data share: the options for labels, splits and tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from annotated_types import Ge, Gt, Le, Lt

from longhop.arguments import NonNegativeInt
from longhop.data import splitting
from longhop.data.graphs import Array
from longhop.data.labels import TaskName
from longhop.data.sources.base import Source
from longhop.data.store import SPLITS
from longhop.data.table_limits import refuse_size
from longhop.errors import UserError

if TYPE_CHECKING:
    from longhop.data.tables import Dialect, Table

Name = str | int | float  # of a column; Hydra reads 2020 as a number
Names = list[Name] | Name
Share = Annotated[float, Gt(0), Lt(1)]


def as_list(names: Names | None) -> list[Name]:
    return [] if names is None else names if isinstance(names, list) else [names]


@dataclass(frozen=True, kw_only=True)
class OwnData(Source):
    """`split=auto` is the data's own split if it has one, which `column` insists on."""

    task: TaskName = "auto"
    split: Literal["auto", "random", "kfold", "column"] = "auto"
    split_seed: NonNegativeInt = 0
    fractions: tuple[Share, Share, Share] = (0.8, 0.1, 0.1)
    num_folds: Annotated[int, Ge(2), Le(100)] = 5

    def __post_init__(self) -> None:
        if abs(sum(self.fractions) - 1) > 1e-6:
            raise UserError(f"dataset.fractions={list(self.fractions)} must add up to 1.")
        for name, path in self.own_paths().items():
            object.__setattr__(self, name, path.expanduser().resolve())

    def roles(
        self, usable: Array, groups: Array, strata: Array, given: list[Array], notes: list[str]
    ) -> list[Array]:
        """Each fold's role for each row. `given` are the data's own, and a group stays together."""
        if not usable.any():
            raise UserError("no row has a label.")
        if not usable.all():
            notes.append(f"{(~usable).sum():,} without a label are in no split.")
        if self.split == "column" and not given:
            raise UserError("dataset.split=column needs a split in the data, and it has none.")
        groups, strata = groups[usable], strata[usable]
        if given and self.split in ("auto", "column"):
            folds, how = [roles[usable] for roles in given], "as the data gives it"
            if not any((roles == 1).any() for roles in folds):
                share = self.fractions[1] / sum(self.fractions[:2])
                options = groups, strata, share, self.split_seed
                folds = [splitting.with_validation(roles, *options) for roles in folds]
                how += f", with {share:.0%} of train for validation"
        else:
            folds, how = self._drawn(groups, strata)
        sizes = " / ".join(f"{(folds[0] == role).sum():,}" for role in range(len(SPLITS)))
        which = f" in the first of {len(folds)} folds (dataset.fold)" if len(folds) > 1 else ""
        notes.append(f"Split {how}: {sizes}{which}.")
        everywhere = np.full((len(folds), len(usable)), -1, np.int8)
        everywhere[:, usable] = folds
        return list(everywhere)

    def _drawn(self, groups: Array, strata: Array) -> tuple[list[Array], str]:
        places = splitting.positions(groups, strata, self.split_seed)
        if self.split == "kfold":
            return splitting.by_folds(places, self.num_folds, self.fractions), "at random"
        return [splitting.by_fractions(places, self.fractions)], "at random"


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    targets: Names | None = None
    split_column: Name | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | int | None = None

    @property
    def dialect(self) -> "Dialect":
        from longhop.data.tables import Dialect

        return Dialect(self.encoding, self.decimal, self.sheet)

    def find_split(self, table: "Table") -> int | None:
        if self.split_column is None:
            return table.find("split")
        return table.column(self.split_column, "dataset.split_column")


def readable_size(path: Path) -> Path:
    """Refuse a table that is too large, before its digest is taken."""
    refuse_size(path.stat().st_size, path)
    return path


def splits_report(folds: list[Array], key: str, numbers: Array) -> bytes:
    from longhop.data.tables import csv_bytes

    names = ["split"] if len(folds) == 1 else [f"fold{k}" for k in range(len(folds))]
    return csv_bytes([(key, numbers), *zip(names, map(splitting.role_names, folds), strict=True)])
