"""Time presets through `longhop train` and in plain PyG, on the CPU, and print a Markdown table.

Each side trains in its own process for a few short epochs of shuffled batches. Run nothing else
meanwhile.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from timing import (
    HERE,
    KEEPS_AMP_DEPTH,
    baseline,
    header,
    longhop,
    results_in,
    row,
    run,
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
    memory = longhop("train", *settings, "name=timed").gigabytes
    ((folder, result),) = results_in(scratch / "timed").items()
    (plain,), plain_memory = baseline(folder)
    ours, theirs = step_seconds(result), step_seconds(plain)
    limit = float(run(HERE / "product_limit.py", folder).output.split()[-1])
    row(
        preset, f"{theirs:.3f} s", f"{ours:.3f} s", f"{theirs / ours:.1f}x", f"{limit / ours:.0%}",
        f"{plain['test_seconds'] / result['test_seconds']:.1f}x", f"{plain_memory:.2f} GB",
        f"{memory:.2f} GB", *[f"{first.seconds - again.seconds:.0f} s"] if cold else [],
    )  # fmt: skip
    return theirs / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arguments", nargs="*", metavar="PRESET or key=value")
    parser.add_argument("--cold", action="store_true", help="also time compiling the kernels")
    options = parser.parse_args()
    overrides = [argument for argument in options.arguments if "=" in argument]
    header(
        "Preset", "PyG step", "longhop step", "Speed-up", "Of the limit", "Evaluation",
        "PyG memory", "longhop memory", *["Compiling"] * options.cold,
    )  # fmt: skip
    ratios = []
    for preset in [each for each in options.arguments if "=" not in each] or EPOCHS_AND_STEPS:
        with tempfile.TemporaryDirectory() as scratch:
            ratios.append(compare(preset, overrides, Path(scratch), options.cold))
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    main()
