"""Time presets through `longhop train` and in plain PyG, on the CPU, and print a Markdown table.

Each side trains in its own process, and they take turns at a few short epochs of shuffled batches.
Run nothing else meanwhile.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from timing import (
    KEEPS_AMP_DEPTH,
    InTurns,
    header,
    json_lines,
    longhop,
    median_ratio,
    results_in,
    row,
    step_seconds,
)

EPOCHS_AND_STEPS = {
    "peptides_func/gcn": (6, 3),
    "peptides_func/gin": (6, 3),
    "peptides_func/gatedgcn": (6, 2),
    "peptides_func/gcn_plus": (8, 40),
    "peptides_func/nba_gcn": (6, 1),
    "peptides_func/gps": (4, 1),
    "pascalvoc_sp/gatedgcn": (4, 1),
    "pascalvoc_sp/nba_gin": (4, 1),
    "pascalvoc_sp/gps": (4, 1),
    "zinc/gps": (8, 40),
    "zinc/neuralwalker": (4, 1),
    "zinc/neuralwalker_conv": (6, 3),
    "sssp/gcn": (8, 10),
    "sssp/amp_gin": (6, 10),
}


def compare(preset: str, overrides: list[str], scratch: Path, cold: bool) -> float:
    """Prints the preset's row, and returns its speed-up."""
    epochs, steps = EPOCHS_AND_STEPS.get(preset, (8, 20))
    settings = [
        f"experiment={preset}", "trainer=cpu", f"output_dir='{scratch}'",
        f"trainer.max_epochs={epochs}", f"trainer.limit_train_batches={steps}",
        "trainer.limit_val_batches=1", "trainer.limit_test_batches=1",
        *[KEEPS_AMP_DEPTH] * ("/amp_" in preset),
        *["model.walks.test_draws=1"] * ("walker" in preset), *overrides,
    ]  # fmt: skip
    kernels = {"NUMBA_CACHE_DIR": str(scratch / "kernels")} if cold else {}
    brief = "trainer.max_epochs=1", "trainer.limit_train_batches=1", "name=compiling"
    longhop("train", *settings, *brief)  # fills the caches, which would count towards the memory
    if cold:
        first, again = (longhop("train", *settings, *brief, f"seed={k}", **kernels) for k in (1, 2))
    programs = [InTurns("longhop", "train", *settings, "name=timed")]
    (folder,) = results_in(scratch / "timed")
    programs += [InTurns(module, folder) for module in ("product_limit", "baseline")]
    for _ in range(epochs - 1):
        for program in programs:
            program.next_epoch()
    own, products, plain = (program.finish() for program in programs)
    ours, (limit,), (theirs,) = (
        results_in(scratch / "timed")[folder],
        *map(json_lines, (products, plain)),
    )
    speed_up = median_ratio(theirs["train_seconds"], ours["train_seconds"])
    share = median_ratio(limit["seconds"], ours["train_seconds"]) * ours["steps_per_epoch"]
    row(
        preset, f"{step_seconds(theirs):.3f} s", f"{step_seconds(ours):.3f} s", f"{speed_up:.1f}x",
        f"{share:.0%} at {statistics.median(limit['rates']) / 1e9:.0f}",
        f"{theirs['test_seconds'] / ours['test_seconds']:.1f}x", f"{plain.gigabytes:.2f} GB",
        f"{own.gigabytes:.2f} GB", *[f"{first.seconds - again.seconds:.0f} s"] if cold else [],
    )  # fmt: skip
    return speed_up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arguments", nargs="*", metavar="PRESET or key=value")
    parser.add_argument("--cold", action="store_true", help="also time compiling the kernels")
    options = parser.parse_args()
    overrides = [argument for argument in options.arguments if "=" in argument]
    header(
        "Preset", "PyG step", "longhop step", "Speed-up", "Of the limit, at GFLOP/s",
        "Evaluation", "PyG memory", "longhop memory", *["Compiling"] * options.cold,
    )  # fmt: skip
    ratios = []
    for preset in [each for each in options.arguments if "=" not in each] or EPOCHS_AND_STEPS:
        with tempfile.TemporaryDirectory() as scratch:
            ratios.append(compare(preset, overrides, Path(scratch), options.cold))
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    main()
