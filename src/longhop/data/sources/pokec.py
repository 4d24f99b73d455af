"""Pokec, as Lim et al. (2021) prepared it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from longhop.data.flattening import flatten
from longhop.data.graphs import Graphs
from longhop.data.packing import declare, make_store
from longhop.data.pickles import read_pickle
from longhop.data.sample import Sample
from longhop.data.schema import Inputs, Target
from longhop.data.sources.base import OGB_SPLITS, Source
from longhop.data.store import Store
from longhop.errors import UserError


@dataclass(frozen=True, kw_only=True)
class Pokec(Source):
    """Reads the files `graph` and `splits`. Each friendship is given both directions."""

    def read(self, paths: dict[str, Path]) -> Store:
        from scipy.io import loadmat  # slow to import

        with self.reading(paths, "graph") as path:
            stored = loadmat(path)
            y, size = stored["label"].reshape(-1), int(stored["num_nodes"].item())
            x, edges = stored["node_feat"], stored["edge_index"]
            graph = Graphs.of(
                [Sample(num_nodes=size, edge_index=edges, node_values=x, y=y)], "node"
            )
        with self.reading(paths, "splits") as path:
            folds = [
                {ours: np.asarray(fold[name]) for ours, name in OGB_SPLITS.items()}
                for fold in read_pickle(path)
            ]
            if not folds:
                raise UserError("it has no splits")
            folds = [{name: ids[y[ids] >= 0] for name, ids in fold.items()} for fold in folds]
        target = Target("node", "multiclass", int(y.max()) + 1)
        declared = declare(target, inputs=Inputs(undirected=True))
        return make_store(flatten([graph.undirected()]), folds, declared, standardise=False)
