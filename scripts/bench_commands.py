"""Time whole commands, from start to exit, on generated graphs of two sizes and three shapes."""

import tempfile
from pathlib import Path

import torch
from generated import Shaped
from plain_pyg.inputs import to_pyg
from timing import GENERATED, header, longhop, row
from torch_geometric.data import Data

GRAPHS = 2_000, 20_000
SHAPES = "sparse", "dense", "hubs"


def at_once() -> None:
    header("Command", "Best of five")
    for command in "--help", "list", "train --help", "train --cfg job":
        seconds = min(longhop(*command.split()).seconds for _ in range(5))
        row(f"`longhop {command}`", f"{seconds:.2f} s")


def write_graphs(path: Path, shape: str, count: int) -> None:
    store = Shaped(shape=shape, graphs=200, nodes=25, spread=0.3, outputs=1).read({})
    graphs = [to_pyg(store, index) for index in range(200)]
    plain = [Data(g.node_categories, g.edge_index, g.edge_categories) for g in graphs]
    torch.save([plain[index % 200].clone() for index in range(count)], path)


def on_data(shape: str, graphs: int, scratch: Path) -> None:
    settings = [
        GENERATED, "dataset=shaped", f"dataset.shape={shape}", f"dataset.graphs={graphs}",
        "model=gin", "encoding=[rwse,lappe]", "trainer=cpu", "trainer.max_epochs=1",
        f"cache_dir='{scratch}'", f"output_dir='{scratch}'", "name=run",
    ]  # fmt: skip
    done = [longhop(command, *settings) for command in ("prepare", "train")]
    (run,) = scratch.glob("run/*/seed0")
    write_graphs(new := scratch / "new.pt", shape, graphs)
    done += [longhop(command, run) for command in ("evaluate", "diagnose")]
    done.append(longhop("predict", run, new, "--output", scratch / "out.csv", "--device=cpu"))
    done.append(longhop("report", scratch / "run"))
    row(f"{graphs:,} {shape}", *(f"{each.seconds:.1f} s" for each in done))


def main() -> None:
    at_once()
    header("Training graphs", "prepare", "train", "evaluate", "diagnose", "predict", "report")
    for shape in SHAPES:
        for graphs in GRAPHS:
            with tempfile.TemporaryDirectory() as scratch:
                on_data(shape, graphs, Path(scratch))


if __name__ == "__main__":
    main()
