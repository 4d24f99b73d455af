"""Print, for each epoch of a run, the seconds that the matrix products of a step take at least.

They are counted in the ops' plain definitions, and taken at the rate of a product of an easy shape.
"""

import json
import statistics
import sys
import timeit
from pathlib import Path

import torch
from omegaconf import OmegaConf
from torch.utils.flop_counter import FlopCounterMode

from longhop import ops
from longhop.training.experiment import Experiment

_GRAPHS = 8


def operations(experiment: Experiment) -> float:
    store = experiment.load_store()
    ids = store.sample("train", _GRAPHS)
    model, batch = experiment.model(store.schema), store.batch(ids)
    with ops.plainly(), FlopCounterMode(display=False) as counter:
        model(batch).sum().backward()
    counts = counter.get_flop_counts()["Global"]
    mean_nodes = store.num_nodes[store.split("train")].double().mean()
    scale = experiment.dataset.batch_size * float(mean_nodes) / batch.graph.num_nodes
    return scale * sum(count for op, count in counts.items() if "convolution" not in str(op))


def product_rate() -> float:
    x, weight = torch.randn(4800, 256), torch.randn(256, 256)
    products = (lambda f=f: f(x, weight) for f in (torch.nn.functional.linear, ops.linear))
    seconds = min(statistics.median(timeit.repeat(each, number=1, repeat=15)) for each in products)
    return 2 * x.numel() * len(weight) / seconds


def main(folder: Path) -> None:
    experiment = Experiment(OmegaConf.to_container(OmegaConf.load(folder / "config.yaml")))
    count, rates = operations(experiment), []
    for epoch in range(1, experiment.trainer.max_epochs + 1):
        rates.append(product_rate())
        sys.stdout.write(f"epoch {epoch}\n")
    print(json.dumps({"seconds": [count / rate for rate in rates], "rates": rates}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
