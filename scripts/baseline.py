"""Train the config of each run folder in plain PyG, and print its times as a line of JSON."""

import json
import sys
import time
from itertools import islice
from pathlib import Path

import torch
from hydra.utils import instantiate
from omegaconf import OmegaConf
from plain_pyg import plain_graph, plain_model
from torch_geometric.loader import DataLoader

from longhop.training.experiment import Experiment


def clock(device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()


def measure(folder: Path) -> dict[str, object]:
    experiment = Experiment(OmegaConf.to_container(OmegaConf.load(folder / "config.yaml")))
    config, trainer, store = experiment.config, experiment.trainer, experiment.load_store()
    has_gpu = torch.cuda.is_available()
    device = torch.device("cuda" if trainer.accelerator != "cpu" and has_gpu else "cpu")
    size, steps = experiment.dataset.batch_size, trainer.limit_train_batches
    test_ids = store.split("test")[: size * trainer.limit_test_batches]
    train, test = (
        [plain_graph(config, store, index) for index in ids.tolist()]
        for ids in (store.split("train"), test_ids)
    )
    loader = DataLoader(train, size, shuffle=True)
    torch.manual_seed(0)
    model = plain_model(config, store.schema, store.size("train")).to(device)
    optimizer = instantiate(config["optimizer"], model.parameters())
    del store
    seconds = []
    for epoch in range(1, trainer.max_epochs + 1):
        started = clock(device)
        for data in islice(loader, steps):
            optimizer.zero_grad()
            model.loss(data.to(device)).backward()
            if trainer.gradient_clip_val:
                torch.nn.utils.clip_grad_norm_(model.parameters(), trainer.gradient_clip_val)
            optimizer.step()
        seconds.append(clock(device) - started)
        sys.stdout.write(f"epoch {epoch}\n")  # in one piece, for `in_turns`
    model.eval()
    started = clock(device)
    with torch.no_grad():
        torch.cat([model(data.to(device)) for data in DataLoader(test, size)])
    times = {"train_seconds": seconds, "test_seconds": clock(device) - started}
    return times | {"steps_per_epoch": min(steps, len(loader))}


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print(json.dumps(measure(Path(path))), flush=True)
