"""Show which node task each published column of the graph property benchmark really is.

The papers' GIN has one layer, so it sees a node and its neighbours. This prints the test log10 MSE
that such a view allows on each task, to set beside that GIN's 0.923 ± 0.000 on "Eccentricity" and
−0.265 on "SSSP" (Errica et al. 2025, Table 1). Settings such as cache_dir=PATH are passed on.
"""

import sys

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from longhop.cli.hydra_app import compose_each
from longhop.data.store import Store
from longhop.training.experiment import Experiment

TASKS = "sssp", "eccentricity", "laplacian"


def one_hop_view(store: Store, split: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's features, degree and sums over its neighbours; its label; and its weight."""
    batch = store.batch(store.split(split))
    graph, x = batch.graph, batch.nodes.values
    view = np.c_[x, graph.in_degree, graph.sum_neighbours(x)]
    return view, batch.y[:, 0].numpy(), 1 / batch.sizes[batch.graph_of_node].numpy()


def errors(task: str, settings: list[str]) -> tuple[float, float]:
    """Of the training mean, and of boosted trees on one hop."""
    store = Experiment(compose_each([f"dataset={task}", *settings])[0]).load_store()
    train, (view, y, weight) = one_hop_view(store, "train"), one_hop_view(store, "test")
    trees = HistGradientBoostingRegressor(random_state=0).fit(*train)
    guesses = np.average(train[1], weights=train[2]), trees.predict(view)
    return tuple(np.log10(np.average((guess - y) ** 2, weights=weight)) for guess in guesses)


if __name__ == "__main__":
    found = {task: errors(task, sys.argv[1:]) for task in TASKS}
    print("\n| Task | A constant | One hop |\n|---|--:|--:|")
    for task, (constant, one_hop) in found.items():
        print(f"| `{task}` | {constant:.3f} | {one_hop:.3f} |")
