"""The statistic behind RWSE (Dwivedi et al. 2022)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from longhop import ops
from longhop.console import track
from longhop.data.batch import Batch
from longhop.data.encodings.base import Statistic
from longhop.data.store import Store
from longhop.errors import UserError

_COLUMNS = 96  # walks at once in each graph
_NODES_AT_ONCE = 32_768
_SMALL = 2_000  # nodes; such a graph is walked whole, and beside others
_MAX_OPERATIONS = 2e13  # for one graph, which is an hour or two


class _Walks(NamedTuple):
    """Walks that run together, each in a column of its own within its graph."""

    graph: ops.Graph
    probabilities: Tensor  # [E], of each step
    origins: Tensor  # [W], in `graph`
    columns: Tensor  # [W]
    rows: Tensor  # [W], the origins in the store


@dataclass(frozen=True)
class ReturnProbabilities(Statistic):
    """diag((D⁻¹A)^k) for k = 1..steps. D is the out-degree; a walk ends at a dead end."""

    steps: int

    def check(self, store: Store) -> None:
        walks = _COLUMNS + store.num_nodes.double()
        at_most = self.steps * walks * (store.num_nodes + store.num_edges)
        for number in (at_most > _MAX_OPERATIONS).nonzero()[:, 0].tolist():
            large = _LargeGraph(store, number, self.steps)
            if (operations := self.steps * walks[number] * large.usual_size()) > _MAX_OPERATIONS:
                raise UserError(
                    f"Random walks of {self.steps} steps spread over so much of a graph of "
                    f"{store.num_nodes[number]:,} nodes that they would take {operations:.0e} "
                    f"operations, and the limit is {_MAX_OPERATIONS:.0e}. Lower the encoding's "
                    "steps, or use encoding=degree."
                )

    def compute(self, store: Store) -> dict[str, Tensor]:
        result = torch.empty(int(store.num_nodes.sum()), self.steps)
        for walks in _all_walks(store, self.steps):
            result[walks.rows] = self._returns(walks)
        return {f"node/rwse_{self.steps}": result}

    def read(self, batch: Batch) -> Tensor:
        """[N, steps]."""
        return batch.encodings[f"rwse_{self.steps}"]

    def _returns(self, walks: _Walks) -> Tensor:
        walkers, staying = (torch.zeros(walks.graph.num_nodes, width) for width in (_COLUMNS, 1))
        diagonal, returned = walks.origins * _COLUMNS + walks.columns, []
        walkers.view(-1)[diagonal] = 1
        for _ in range(self.steps):
            walkers = walks.graph.sum_weighted(walkers, walks.probabilities[:, None], staying)
            returned.append(walkers.take(diagonal))
        return torch.stack(returned, dim=1)


def _all_walks(store: Store, steps: int) -> Iterator[_Walks]:
    # Column j walks from the j-th node of each graph, so graphs of like size go together.
    sizes, ids = store.num_nodes.sort(stable=True)
    small = int((sizes <= _SMALL).sum())
    counts = (sizes[:small].cumsum(0) // _NODES_AT_ONCE).unique_consecutive(return_counts=True)[1]
    for group in track(ids[:small].split(counts.tolist()), "Computing RWSE") if small else ():
        graph, probabilities, rows = _chain(store, group)
        position = ops.expand(graph.sizes)[1]
        for block in range(int(position.max()) // _COLUMNS + 1):
            origins = (position // _COLUMNS == block).nonzero()[:, 0]
            yield _Walks(graph, probabilities, origins, position[origins] % _COLUMNS, rows[origins])
    if small < len(ids):
        graphs = (_LargeGraph(store, number, steps) for number in ids[small:].tolist())
        blocks = (large.walks(block) for large in graphs for block in large.blocks)
        total = int(((sizes[small:] + _COLUMNS - 1) // _COLUMNS).sum())
        yield from track(blocks, "Computing RWSE in blocks", total)


def _chain(store: Store, ids: Tensor) -> tuple[ops.Graph, Tensor, Tensor]:
    """These graphs, the probability of a step along each edge, and their nodes' rows."""
    graph, weights = store.batch(ids).graph, store.edge_weights(store.rows("edge", ids)[0]).double()
    totals = weights.new_zeros(graph.num_nodes).index_add_(0, graph.sender, weights)[graph.sender]
    return graph, (weights / totals).where(totals > 0, 0).float(), store.rows("node", ids)[0]


class _LargeGraph:
    """A walk that returns stays within half its steps of its origin, so nothing further matters."""

    def __init__(self, store: Store, number: int, steps: int) -> None:
        from scipy.sparse import csgraph, csr_array  # slow to import

        graph, probabilities, self.rows = _chain(store, torch.tensor([number]))
        ends, size = (graph.receiver.numpy(), graph.sender.numpy()), graph.num_nodes
        self.into = csr_array((probabilities.numpy(), ends), (size, size))
        self.radius = steps // 2
        self.either_way = self.into + self.into.T
        # Neighbours come close together in this order, so a block's surroundings are few.
        order = csgraph.reverse_cuthill_mckee(self.either_way, symmetric_mode=True)
        self.blocks = np.split(order.astype(np.int64), range(_COLUMNS, size, _COLUMNS))

    def usual_size(self) -> float:
        """The nodes and edges around a block, from a few blocks."""
        sample, in_degree = (
            self.blocks[len(self.blocks) // 6 :: len(self.blocks) // 3 + 1],
            np.diff(self.into.indptr),
        )
        return float(np.mean([(1 + in_degree[self._near(block)]).sum() for block in sample]))

    def _near(self, origins: np.ndarray) -> np.ndarray:
        """The origins come first."""
        is_near, rings = np.zeros(self.into.shape[0], bool), [origins]
        for _ in range(self.radius):
            is_near[rings[-1]] = True
            reached = self.either_way[rings[-1]].indices
            rings.append(np.unique(reached[~is_near[reached]]))
        return np.concatenate(rings)

    def walks(self, origins: np.ndarray) -> _Walks:
        near = self._near(origins)
        edges = self.into[near][:, near].tocoo()
        edge_index = torch.from_numpy(np.stack([edges.col, edges.row]))
        graph, order = ops.Graph.from_edge_index(edge_index, len(near))
        first = torch.arange(len(origins))
        return _Walks(graph, torch.from_numpy(edges.data)[order], first, first, self.rows[origins])
