"""The spectrum of one graph's Laplacian. It needs no torch, so that workers start quickly."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from scipy.sparse.linalg import lobpcg, splu

from longhop.errors import UserError

Array = NDArray[Any]
WeightedEdges = tuple[int, Array, Array, Array]  # the number of nodes; senders, receivers, weights

_DENSE_NODES = 1_500  # about where the sparse solver overtakes
_DENSE_CORE = 3_000  # the most nodes that a factorisation may leave all connected
_SPARE_VECTORS = 6  # the last wanted one converges by its gap to the first beyond these
_MAX_ITERATIONS, _ROUND = 2_000, 25


def heat_diagonal(graph: WeightedEdges, times: Sequence[float]) -> Array:
    """[N, times]."""
    values, vectors = scipy.linalg.eigh(_dense_laplacian(graph), driver="evd", check_finite=False)
    return (vectors**2 @ np.exp(-np.outer(values.clip(min=0), times))).astype(np.float32)


def lowest_eigenpairs(graph: WeightedEdges, count: int) -> tuple[Array, Array]:
    """Eigenvalues [count] and eigenvectors [N, count], padded with zeros."""
    size, found = graph[0], min(count, graph[0])
    values, vectors = np.zeros(count, np.float32), np.zeros((size, count), np.float32)
    if size > max(_DENSE_NODES, 10 * (count + _SPARE_VECTORS)):
        values[:], vectors[:] = _sparse_eigenpairs(graph, count)
    else:
        values[:found], vectors[:, :found] = scipy.linalg.eigh(
            _dense_laplacian(graph),
            subset_by_index=(0, found - 1),
            driver="evx",
            check_finite=False,
        )
    return values.clip(min=0), vectors


def _dense_laplacian(graph: WeightedEdges) -> Array:
    size, senders, receivers, weights = graph
    adjacency = np.zeros((size, size))
    np.add.at(adjacency, (senders, receivers), weights)
    laplacian = -np.maximum(adjacency, adjacency.T)
    laplacian[np.diag_indices(size)] -= laplacian.sum(axis=1)
    return laplacian


def _sparse_eigenpairs(graph: WeightedEdges, count: int) -> tuple[Array, Array]:
    """The components give the zero eigenvalues, largest first, and a block method the rest.

    Lanczos would be quicker, but can miss the copies of an eigenvalue, which grids have.
    """
    size, senders, receivers, weights = graph
    adjacency = sp.csr_array((weights.astype(np.float64), (senders, receivers)), (size, size))
    adjacency = adjacency.maximum(adjacency.T)
    laplacian = sp.csr_array(sp.diags_array(adjacency.sum(axis=1)) - adjacency)
    components, labels = connected_components(laplacian, directed=False)
    members = np.bincount(labels)
    largest = np.argsort(-members, kind="stable")[:count]
    constant = (labels[:, None] == largest) / np.sqrt(members[largest])
    if components >= count:
        return np.zeros(count), constant
    wanted, scale = count - components, laplacian.diagonal().mean()
    laplacian /= scale
    precondition, tolerance = _preconditioner(laplacian, components)
    block = np.random.default_rng(0).standard_normal((size, wanted + _SPARE_VECTORS))
    with warnings.catch_warnings(action="ignore"):  # of not converging, which is checked here
        for _ in range(_MAX_ITERATIONS // _ROUND):
            values, block = lobpcg(
                laplacian, block, M=precondition, Y=constant, tol=tolerance, maxiter=_ROUND,
                largest=False,
            )  # fmt: skip
            values, vectors = values[:wanted], block[:, :wanted]
            if np.linalg.norm(laplacian @ vectors - vectors * values, axis=0).max() <= tolerance:
                return np.pad(scale * values, (components, 0)), np.hstack([constant, vectors])
    raise UserError(
        f"The eigenvectors of a graph of {size:,} nodes do not converge. Use encoding=rwse."
    )


def _preconditioner(laplacian: Any, components: int) -> tuple[Any, float]:
    """The inverse where its factors stay sparse, or else the diagonal's; and the residual to reach.

    The factors fill in on expanders, which need no inverse, their low eigenvalues being far apart.
    """
    size, entries = laplacian.shape[0], laplacian.tocoo()
    position = np.argsort(reverse_cuthill_mckee(laplacian, symmetric_mode=True))
    bandwidth = np.abs(position[entries.row] - position[entries.col]).max()
    cycles = (
        (laplacian.nnz - size) // 2 - size + components
    )  # eliminating paths leaves two for each
    shifted = sp.csc_array(laplacian + 1e-10 * sp.eye_array(size))
    if min(bandwidth, 2 * cycles) > _DENSE_CORE:
        return sp.diags_array(1 / shifted.diagonal()), 1e-6
    factors = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return factors.solve, 1e-10
