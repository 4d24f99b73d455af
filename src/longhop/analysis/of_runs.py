"""Diagnosing a stored run."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch

from longhop.analysis import NODES, PROBES
from longhop.analysis.diagnosis import Diagnosis
from longhop.console import console
from longhop.data.store import Store
from longhop.diagnostics import tracing
from longhop.diagnostics.fit import explained
from longhop.diagnostics.measurements import measure
from longhop.diagnostics.verdict import GOOD_FIT
from longhop.errors import UserError
from longhop.models import Model
from longhop.run_folder import RunFolder
from longhop.tasks import Task
from longhop.training.checkpoints import model_weights, read_checkpoint
from longhop.training.reopening import reopen

_GRAPHS, _FIT_GRAPHS = 32, 1_024


def diagnose_run(
    folder: RunFolder,
    settings: Sequence[tuple[str, object]] = (),
    *,
    graphs: int | None = None,
    nodes: int = NODES,
    probes: int = PROBES,
    last: bool = False,
) -> Diagnosis:
    """Of the best epoch or the `last`, on validation graphs. The fit is on training graphs."""
    checkpoint = read_checkpoint(folder.last_checkpoint if last else folder.best_checkpoint)
    experiment, store = reopen(checkpoint, settings)
    uses_gpu = experiment.trainer.accelerator != "cpu" and torch.cuda.is_available()
    if not uses_gpu and experiment.trainer.accelerator in ("gpu", "cuda"):
        raise UserError("torch finds no GPU. Set trainer.accelerator=cpu.")
    device, task = torch.device("cuda" if uses_gpu else "cpu"), experiment.task(store)
    model = experiment.model(replace(store.schema, target=task.target)).to(device).eval()
    fits, history = [], checkpoint["longhop"]["history"]
    # A run that goes on to overfit has shown that it can fit, though its best epoch does not.
    others = [] if last or not folder.last_checkpoint.exists() else [folder.last_checkpoint]
    for each in *map(read_checkpoint, others), checkpoint:
        model.load_state_dict(model_weights(each))
        fits.append(_fit(model, task, store, experiment.dataset.batch_size, device))
    graphs = graphs or min(experiment.dataset.batch_size, _GRAPHS)
    batch = store.batch(store.sample("val", graphs), device, "val")
    console.print(f"Measuring on {batch.num_graphs:,} validation graphs")
    with tracing(model, batch) as trace:
        measured = measure(trace, task.supervised_nodes(batch), probes=probes, nodes=nodes)
    epoch = checkpoint["epoch"] + 1
    if history.get("by_layer"):
        measured["by_layer"] = history["by_layer"][epoch - 1]
    title = f"{experiment.model_label} on {experiment.dataset.name}, epoch {epoch}"
    is_later = fits[-1] < GOOD_FIT <= fits[0]
    measured |= {"level": task.target.level, "epoch": epoch, "fit_is_of_last_epoch": is_later}
    return Diagnosis(title, fits[0 if is_later else -1], measured)


@torch.no_grad()
def _fit(model: Model, task: Task, store: Store, batch_size: int, device: torch.device) -> float:
    if task.target.kind == "masked":
        return math.nan
    torch.manual_seed(0)
    outcomes = []
    for ids in store.sample("train", _FIT_GRAPHS).split(batch_size):
        batch = task.prepare(store.batch(ids, device, "train"), training=True)
        outcomes.append(model.outcome(batch, task))
    prediction, y, _ = map(torch.cat, zip(*outcomes, strict=True))
    return explained(prediction, y, task.target.kind)
