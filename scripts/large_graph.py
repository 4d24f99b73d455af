"""Time `longhop train` on one generated graph at growing sizes, and print a Markdown table.

    python scripts/large_graph.py model=gps model/attention=performer model.width=64

The first size shows what the libraries take. A step's time is the median after the first epoch.
"""

import argparse
import json
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from bench import run
from scipy.spatial import KDTree

from longhop.data.packing import pack_single_graph
from longhop.data.sample import Sample
from longhop.data.schema import Target
from longhop.data.sources import Source
from longhop.data.store import Store

DATASET = """\
_target_: large_graph.Geometric
name: geometric
batch_size: 1
loss: cross_entropy
metric: accuracy
nodes: ???
degree: 10
"""


@dataclass(frozen=True, kw_only=True)
class Geometric(Source):
    """Close points of the unit square are joined. Each must tell its half from a noisy position."""

    nodes: int
    degree: float  # on average

    def read(self, paths: dict[str, Path]) -> Store:
        generator = np.random.default_rng(0)
        points, radius = (
            generator.random((self.nodes, 2)),
            (self.degree / np.pi / self.nodes) ** 0.5,
        )
        edges = KDTree(points).query_pairs(radius, output_type="ndarray").T
        sample = Sample(
            num_nodes=self.nodes,
            edge_index=np.concatenate([edges, edges[::-1]], axis=1),
            y=(points[:, 0] > 0.5).astype(int),
            node_values=generator.normal(points),
        )
        splits = zip(("train", "val", "test"), np.array_split(range(self.nodes), 3), strict=True)
        target = Target("node", "multiclass", 2)
        return pack_single_graph(sample, [dict(splits)], target, standardise=True)


def measure(nodes: int, overrides: list[str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "dataset").mkdir()
        Path(scratch, "dataset/geometric.yaml").write_text(DATASET)
        settings = [
            f"--config-dir={scratch}", "dataset=geometric", f"dataset.nodes={nodes}", "trainer=cpu",
            "trainer.max_epochs=8", "diagnostics=none", f"output_dir='{scratch}'",
            f"cache_dir='{scratch}'", *overrides,
        ]  # fmt: skip
        started, here = time.perf_counter(), str(Path(__file__).parent)
        run("-m", "longhop", "prepare", *settings, PYTHONPATH=here)
        preparing = time.perf_counter() - started
        _, memory = run("-m", "longhop", "train", *settings, PYTHONPATH=here)
        (path,) = Path(scratch).glob("*/*/*/result.json")
        step = statistics.median(json.loads(path.read_text())["train_seconds"][1:])
    return f"| {nodes:,} | {preparing:.0f} s | {step:.3f} s | {memory:.2f} GB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arguments", nargs="*", metavar="NODES or key=value")
    arguments = parser.parse_args().arguments
    overrides = [argument for argument in arguments if "=" in argument]
    print("| Nodes | Preparing | Step | Memory |\n|--:|--:|--:|--:|", flush=True)
    for nodes in [int(text) for text in arguments if "=" not in text] or (100, 10_000, 100_000):
        print(measure(nodes, overrides), flush=True)


if __name__ == "__main__":
    main()
