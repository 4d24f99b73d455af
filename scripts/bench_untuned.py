"""Time what no preset covers, through `longhop train -m` and in plain PyG, on generated graphs.

The models have their default options, but for four layers, and short walks with a convolution.
A small batch has 800 nodes and a large one 8,000. Each cell is the speed-up of a training step,
and after it that of evaluation.
"""

import argparse
import statistics
import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from timing import (
    GENERATED,
    KEEPS_AMP_DEPTH,
    baseline,
    header,
    longhop,
    results_in,
    row,
    step_seconds,
)

BACKBONES = "gcn", "gin", "gatedgcn", "adgn", "gat", "sage", "pna"
WRAPPERS = {
    "plain": "",
    "amp": "model.num_layers=2",  # which makes six
    "nba": "",
    "gps": "",
    "neuralwalker": "model/sequence=conv model.walks.length=20 model.walks.sample_rate=0.25 "
    "model.walks.eval_rate=0.25 model.walks.test_draws=1",
}
SIZES = {  # graphs in a batch, and batches in an epoch
    "small": (32, 6),
    "large": (320, 1),
}
ENCODINGS = (
    "none",
    "rwse",
    "lappe",
    "degree",
    "heat_kernel",
    "eigenvalues",
    "signnet",
    "eigenvector_distance",
    "structure_difference",
)
_WITH_BASELINE = 3  # of those


class Bench:
    def __init__(self, scratch: Path, overrides: Sequence[str]) -> None:
        self.scratch, self.overrides, self._names = scratch, overrides, count()
        self.ratios: list[float] = []

    def sweep(self, size: str, choice: str) -> dict[Path, dict]:
        graphs, steps = SIZES[size]
        name = f"sweep{next(self._names)}"
        longhop(
            "train", "-m", GENERATED, "dataset=shaped", "trainer=cpu", "diagnostics=none",
            f"output_dir='{self.scratch}'", f"name={name}", f"dataset.batch_size={graphs}",
            "trainer.max_epochs=5", f"trainer.limit_train_batches={steps}", KEEPS_AMP_DEPTH,
            "trainer.limit_val_batches=1", f"trainer.limit_test_batches={steps}",
            "model.num_layers=4", *choice.split(), *self.overrides,
        )  # fmt: skip
        return results_in(self.scratch / name)

    def cells(self, runs: dict[Path, dict]) -> list[str]:
        found = []
        for ours, plain in zip(runs.values(), baseline(*runs), strict=True):
            self.ratios.append(step_seconds(plain) / step_seconds(ours))
            found.append(
                f"{self.ratios[-1]:.1f} / {plain['test_seconds'] / ours['test_seconds']:.1f}"
            )
        return found

    def models(self) -> None:
        header("Sparse graphs", *BACKBONES)
        for wrapper, options in WRAPPERS.items():
            for size in SIZES:
                choice = f"model={wrapper} model/backbone={','.join(BACKBONES)} {options}"
                row(f"{wrapper}, {size}", *self.cells(self.sweep(size, choice)))

    def shapes(self) -> None:
        shapes = "dense", "hubs"
        header("Other graphs", *(f"{name}, {shape}" for shape in shapes for name in BACKBONES[:3]))
        for wrapper, options in WRAPPERS.items():
            for size in SIZES:
                # NBA lists 2,000 pairs of edges for each dense graph, so it gets fewer graphs.
                fewer = f"dataset.graphs=256 dataset.batch_size={SIZES[size][0] // 8}" * (
                    wrapper == "nba"
                )
                choice = f"dataset.shape={','.join(shapes)} model={wrapper} {options} {fewer}"
                choice += f" model/backbone={','.join(BACKBONES[:3])}"
                row(f"{wrapper}, {size}", *self.cells(self.sweep(size, choice)))

    def encodings(self) -> None:
        """Most have no baseline, so they are set against the step without an encoding."""
        header("GIN with", *ENCODINGS)
        for size in SIZES:
            runs = self.sweep(size, f"model=gin encoding={','.join(ENCODINGS)}")
            row(f"Step in ms, {size}", *(f"{1000 * step_seconds(r):.1f}" for r in runs.values()))
            compared = self.cells(dict(list(runs.items())[:_WITH_BASELINE]))
            row(f"Speed-up, {size}", *compared, *[""] * (len(ENCODINGS) - _WITH_BASELINE))


def main() -> None:
    tables = "models", "shapes", "encodings"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arguments", nargs="*", metavar=f"{'|'.join(tables)} or key=value")
    arguments = parser.parse_args().arguments
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), [each for each in arguments if "=" in each])
        for table in [each for each in tables if each in arguments] or tables:
            getattr(bench, table)()
    mean, least = statistics.geometric_mean(bench.ratios), min(bench.ratios)
    print(f"\nTraining steps: geometric mean {mean:.1f}x, least {least:.1f}x")


if __name__ == "__main__":
    main()
