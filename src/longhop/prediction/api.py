"""`longhop.predict`"""

import warnings
from collections.abc import Iterable
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from longhop.data.pyg import as_graph_list
from longhop.data.schema import Schema
from longhop.data.tables import Dialect, Table
from longhop.errors import UserError
from longhop.files import without_extensions
from longhop.prediction import inputs
from longhop.prediction.ensemble import Ensemble
from longhop.prediction.files import InputFiles
from longhop.prediction.request import Request

RunPath = str | PathLike[str]

_SHOWN = 5  # remarks


@torch.random.fork_rng([])  # the caller's random numbers stay as they are
def predict(
    run_dir: RunPath | Iterable[RunPath],
    graphs: Any,
    *,
    device: str | torch.device | None = None,
    batch_size: int | None = None,
    return_std: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    """Predict with a run's best epoch, or with the mean of several runs'.

    `graphs` is a PyG `Data`, a `Batch` or any collection of `Data`; a path that `longhop predict`
    takes; or for a run on molecules SMILES, or a data frame with a column of them.

    The result is on the CPU, with a row for each graph, node or link, in order. It holds values in
    the target's own units, or probabilities. `return_std` adds the standard deviation between the
    runs. A row that cannot be read is NaN. Warnings name those, and categories that are new.
    """
    if batch_size is not None and batch_size < 1:
        raise UserError("batch_size must be at least 1.")
    paths = [run_dir] if isinstance(run_dir, str | PathLike) else run_dir
    ensemble = Ensemble([Path(path).expanduser() for path in paths], device)
    request = _read(graphs, ensemble.schema)
    table, faults = request.table, sorted(request.table.faults.items())
    remarks = {text: row for row, each in reversed(request.warnings.items()) for text in each}
    # Without a graph that is faulty, the rows of the later ones' nodes would be out of place.
    if faults and (len(faults) == len(table) or not request.keeps_its_rows):
        raise UserError(f"Cannot read the input: at position {faults[0][0]}, {faults[0][1]}.")
    for row, fault in faults[:_SHOWN]:
        warnings.warn(f"Row {row} is NaN, as are {len(faults)} in all: {fault}.", stacklevel=3)
    for text, row in list(remarks.items())[:_SHOWN]:
        warnings.warn(f"In row {row} and perhaps others, {text}.", stacklevel=3)
    mean, std = (_aligned(x, request) for x in ensemble(request.arrays, batch_size))
    return (mean, std) if return_std else mean


def _read(graphs: Any, schema: Schema) -> Request:
    # No SMILES has a file's extension, and a run on tables takes none.
    is_text = isinstance(graphs, str)
    if isinstance(graphs, PathLike) or (
        is_text
        and (
            schema.inputs.format != "smiles"
            or isfile(graphs)  # noqa: PTH113, as Path raises on a long SMILES
            or without_extensions(Path(graphs)) != Path(graphs).name
        )
    ):
        return InputFiles(Path(graphs).expanduser(), {}, Dialect(), None).read(schema)
    if isinstance(graphs, pd.DataFrame):
        if graphs.empty:
            raise UserError("The data frame is empty.")
        cells = {str(name): column.astype(object).fillna("") for name, column in graphs.items()}
        return inputs.from_molecule_table(Table.of("the data frame", cells), None, schema)
    graphs = [graphs] if is_text else graphs
    if isinstance(graphs, Iterable) and not hasattr(graphs, "num_nodes"):
        graphs = list(graphs)
    if isinstance(graphs, list) and any(isinstance(each, str) for each in graphs):
        smiles = np.array([each if isinstance(each, str) else "" for each in graphs], object)
        return inputs.from_smiles(Table.of("the SMILES", {"smiles": smiles}), 0, schema)
    return inputs.from_data(as_graph_list(graphs), schema)


def _aligned(values: Tensor, request: Request) -> Tensor:
    """The numbers of words are −1 where others would be NaN."""
    is_real = values.is_floating_point()
    values, missing = (values.to(torch.get_default_dtype()), torch.nan) if is_real else (values, -1)
    out = values.new_full((len(request.table), values.shape[1]), missing)
    out[request.rows] = values
    out[list(request.table.faults)] = missing
    return out
