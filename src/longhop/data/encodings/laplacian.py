"""Statistics of the Laplacian L = D − A, for which a directed graph is read as max(A, Aᵀ)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from longhop.data.batch import Batch
from longhop.data.encodings.base import Statistic
from longhop.data.store import Store
from longhop.data.workers import map_on_all_cores

_MAX_ENTRIES = 20_000_000  # nodes × (vectors + 10); the sparse solver keeps about 15 such blocks
_MAX_DENSE_NODES = 10_000  # the time is cubic


@dataclass(frozen=True)
class LaplacianEigenpairs(Statistic):
    """The `count` lowest eigenpairs, the constant one included, with unit L2 norm.

    A graph of fewer than `count` nodes is padded with zeros.
    """

    count: int

    def check(self, store: Store) -> None:
        store.refuse_graphs_over(
            _MAX_ENTRIES // (self.count + 10),
            f"An encoding of {self.count} eigenvectors",
            "Ask for fewer, or use encoding=rwse or encoding=degree.",
        )

    def compute(self, store: Store) -> dict[str, Tensor]:
        from longhop.data.spectra import lowest_eigenpairs  # imports SciPy

        solve = partial(lowest_eigenpairs, count=self.count)
        values, vectors = zip(*_for_each_graph(solve, store, "Computing eigenvectors"), strict=True)
        return {
            f"node/eigenvectors_{self.count}": torch.from_numpy(np.concatenate(vectors)),
            f"graph/eigenvalues_{self.count}": torch.from_numpy(np.stack(values)),
        }

    def vectors(self, batch: Batch) -> Tensor:
        """[N, count]."""
        return batch.encodings[f"eigenvectors_{self.count}"]

    def values(self, batch: Batch) -> Tensor:
        """[G, count]."""
        return batch.encodings[f"eigenvalues_{self.count}"]

    def exists(self, batch: Batch) -> Tensor:
        """[N, count], false for the padding."""
        numbers = torch.arange(self.count, device=batch.sizes.device)
        return numbers < batch.sizes[batch.graph_of_node, None]


@dataclass(frozen=True)
class HeatDiagonal(Statistic):
    """diag(exp(−t L)) at each of the `times`."""

    times: tuple[float, ...]

    def check(self, store: Store) -> None:
        alternative = "Use encoding=rwse, its counterpart in steps, which is sparse."
        store.refuse_graphs_over(_MAX_DENSE_NODES, "encoding=heat_kernel", alternative)

    def compute(self, store: Store) -> dict[str, Tensor]:
        from longhop.data.spectra import heat_diagonal  # imports SciPy

        solve = partial(heat_diagonal, times=self.times)
        diagonals = _for_each_graph(solve, store, "Computing heat kernels")
        return {f"node/{self._name}": torch.from_numpy(np.concatenate(diagonals))}

    def read(self, batch: Batch) -> Tensor:
        """[N, times]."""
        return batch.encodings[self._name]

    @property
    def _name(self) -> str:
        return "_".join(["heat", *(str(float(time)) for time in self.times)])


def _for_each_graph[T](function: Callable[[Any], T], store: Store, description: str) -> list[T]:
    """`function` takes a `spectra.WeightedEdges`."""
    columns = store.tensors["edge/sender"], store.tensors["edge/receiver"], store.edge_weights()
    bounds = store.num_edges.cumsum(0)[:-1].tolist()
    pieces = (np.split(column.numpy(), bounds) for column in columns)
    graphs = list(zip(store.num_nodes.tolist(), *pieces, strict=True))
    return map_on_all_cores(function, graphs, description)
