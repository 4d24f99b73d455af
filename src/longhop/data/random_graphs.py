"""The graphs of the graph property benchmark. The order of the draws fixes the published set."""

import math
import random
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

FAMILIES = {
    "erdos_renyi": 0.20,
    "barabasi_albert": 0.20,
    "grid": 0.05,
    "caveman": 0.05,
    "tree": 0.15,
    "ladder": 0.05,
    "line": 0.05,
    "star": 0.05,
    "caterpillar": 0.10,
    "lobster": 0.10,
}

# Past this size the published recipe draws for ever, to find a power-law tree or a graph without
# isolated nodes. Both are then built directly.
RECIPE_NODES = 50


class Draw(NamedTuple):
    adjacency: NDArray[np.float64]  # [N, N]
    values: NDArray[np.float64]  # [N]
    source: int
    next_seed: int


def draw_graph(size: int, seed: int) -> Draw:
    """A graph without isolated nodes; each attempt uses up one seed."""
    family = None
    while True:
        python_rng, numpy_rng = random.Random(seed), RandomState(seed)
        family = family or str(numpy_rng.choice(list(FAMILIES), p=list(FAMILIES.values())))
        graph = _family_graph(family, size, seed, python_rng, numpy_rng)
        nodes = list(graph)
        python_rng.shuffle(nodes)
        values = numpy_rng.uniform(0, 1, size)
        adjacency = _perturb(nx.to_numpy_array(graph, nodes), numpy_rng)
        for node in np.flatnonzero(~adjacency.any(axis=1)) if size > RECIPE_NODES else ():
            other = (node + numpy_rng.randint(1, size)) % size
            adjacency[node, other] = adjacency[other, node] = 1
        seed += 1
        if adjacency.any(axis=1).all():
            return Draw(adjacency, values, numpy_rng.randint(size), seed)


def _family_graph(
    family: str, size: int, seed: int, python_rng: random.Random, numpy_rng: RandomState
) -> nx.Graph:
    side = max(a for a in range(1, math.isqrt(size) + 1) if size % a == 0)
    match family:
        case "erdos_renyi":
            return nx.fast_gnp_random_graph(size, python_rng.random() * size / size, seed)
        case "barabasi_albert":
            return nx.barabasi_albert_graph(size, 1 + int(python_rng.random() * (size - 1)), seed)
        case "grid":
            return nx.grid_2d_graph(side, size // side)
        case "caveman":
            return nx.caveman_graph(side, size // side)
        case "tree" if size > RECIPE_NODES:
            weights = 1 + numpy_rng.pareto(2, size)
            sequence = numpy_rng.choice(size, size - 2, p=weights / weights.sum())
            return nx.from_prufer_sequence(sequence.tolist())
        case "tree":
            return nx.random_powerlaw_tree(size, seed=seed, tries=10_000)
        case "ladder":
            graph = nx.ladder_graph(size // 2)
            if size % 2:
                graph.add_edge(0, size - 1)
            return graph
        case "line":
            return nx.path_graph(size)
        case "star":
            return nx.star_graph(size - 1)
    numpy_rng.seed(seed)
    spine = numpy_rng.randint(1, size)
    legs_end = numpy_rng.randint(spine + 1, size + 1) if family == "lobster" else size
    graph = nx.path_graph(spine)
    graph.add_edges_from((node, numpy_rng.randint(spine)) for node in range(spine, legs_end))
    graph.add_edges_from((n, numpy_rng.randint(spine, legs_end)) for n in range(legs_end, size))
    return graph


def _perturb(adjacency: NDArray[np.float64], rng: RandomState) -> NDArray[np.float64]:
    """Remove some edges, and add about as many."""
    size = len(adjacency)
    edges = float(adjacency.sum()) / 2
    non_edges = size * (size - 1) / 2 - edges
    if edges <= non_edges:
        keep, add = 0.9, 0.1 * edges / non_edges
    else:
        keep, add = 0.9 + 0.1 * (edges - non_edges) / edges, 0.1
    noise = rng.uniform(0, 0.5, (size, size))
    present = noise + noise.T < np.where(adjacency > 0, keep, add)
    np.fill_diagonal(present, False)
    return present.astype(np.float64)
