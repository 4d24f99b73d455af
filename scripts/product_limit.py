"""Print the seconds that a run's step would take if only its matrix products took any time.

They are counted in the ops' plain definitions, and taken at the best rate that this CPU shows.
"""

import sys
import timeit
from pathlib import Path

import torch
from omegaconf import OmegaConf
from torch.utils.flop_counter import FlopCounterMode

from longhop import ops
from longhop.training.experiment import Experiment

_GRAPHS = 8


def operations(folder: Path) -> float:
    experiment = Experiment(OmegaConf.to_container(OmegaConf.load(folder / "config.yaml")))
    store = experiment.load_store()
    ids = store.sample("train", _GRAPHS)
    model, batch = experiment.model(store.schema), store.batch(ids)
    with ops.plainly(), FlopCounterMode(display=False) as counter:
        model(batch).sum().backward()
    counts = counter.get_flop_counts()["Global"]
    mean_nodes = store.num_nodes[store.split("train")].double().mean()
    scale = experiment.dataset.batch_size * float(mean_nodes) / batch.graph.num_nodes
    return scale * sum(count for op, count in counts.items() if "convolution" not in str(op))


def best_rate() -> float:
    x, weight = torch.randn(4800, 256), torch.randn(256, 256)
    products = (lambda f=f: f(x, weight) for f in (torch.nn.functional.linear, ops.linear))
    seconds = min(min(timeit.repeat(product, number=1, repeat=100)) for product in products)
    return 2 * x.numel() * len(weight) / seconds


if __name__ == "__main__":
    print(operations(Path(sys.argv[1])) / best_rate())
