"""Time `longhop train` on one generated graph at growing sizes, and print a Markdown table.

    python scripts/large_graph.py model=gps model/attention=performer model.width=64

The first size shows what the libraries take. A step's time is the median after the first epoch.
"""

import argparse
import tempfile
from pathlib import Path

from timing import GENERATED, header, longhop, results_in, row, step_seconds


def measure(nodes: int, overrides: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        settings = [
            GENERATED, "dataset=geometric", f"dataset.nodes={nodes}", "trainer=cpu", "name=timed",
            "trainer.max_epochs=8", "diagnostics=none", f"output_dir='{scratch}'",
            f"cache_dir='{scratch}'", *overrides,
        ]  # fmt: skip
        preparing = longhop("prepare", *settings).seconds
        memory = longhop("train", *settings).gigabytes
        (result,) = results_in(Path(scratch, "timed")).values()
    row(f"{nodes:,}", f"{preparing:.0f} s", f"{step_seconds(result):.3f} s", f"{memory:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arguments", nargs="*", metavar="NODES or key=value")
    arguments = parser.parse_args().arguments
    overrides = [argument for argument in arguments if "=" in argument]
    header("Nodes", "Preparing", "Step", "Memory")
    for nodes in [int(text) for text in arguments if "=" not in text] or (100, 10_000, 100_000):
        measure(nodes, overrides)


if __name__ == "__main__":
    main()
