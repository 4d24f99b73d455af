"""Check longhop on one GPU against the CPU, and time it beside plain PyG. It needs no files.

With --device=cpu it runs what a CPU can, to test this script.
"""

import argparse
import copy
import multiprocessing
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import torch
from generated import compose
from gpu_bench import WORKLOADS, time_workloads

from longhop import ops
from longhop.cli.list import options
from longhop.launching.job import Job
from longhop.launching.local import run_locally, start_importing
from longhop.ops.segment_attention import segment_attention
from longhop.training.experiment import Experiment
from longhop.training.fixed_steps import FixedSteps

MODELS = [
    *(f"model={name}" for name in options("model") if name != "plain"),
    *(f"model={w} model/backbone={b}" for w in ("amp", "nba") for b in ("gin", "gatedgcn")),
    *(f"model=gps model/attention={name}" for name in options("model/attention")),
    *(f"model=neuralwalker model/sequence={name}" for name in options("model/sequence")),
    *(f"encoding={name}" for name in options("encoding")),
]
GPS = "model=gps model.attention.dropout=0"
REPLAYED = "model=gin encoding=rwse", "model=amp model/backbone=gatedgcn", "model=nba", GPS


def small(choice: str) -> tuple:
    sizes = "dataset=shaped dataset.graphs=64 model.num_layers=2 model.width=48"
    experiment = Experiment(compose(f"{sizes} {choice}"))
    store = experiment.load_store()
    return experiment.model(store.schema), experiment.task(store), store


def assert_near(found: list[torch.Tensor], expected: list[torch.Tensor]) -> None:
    for ours, theirs in zip(found, expected, strict=True):
        scale = max(float(theirs.detach().abs().max()), 1) if theirs.numel() else 1
        torch.testing.assert_close(ours.cpu(), theirs.cpu(), rtol=0, atol=2e-3 * scale)


def gradients(model: torch.nn.Module, loss: torch.Tensor) -> list[torch.Tensor]:
    weights = [p for p in model.parameters() if p.requires_grad]
    return [loss, *torch.autograd.grad(loss, weights)]


def check_model(choice: str, device: torch.device) -> None:
    """In evaluation mode, where no device draws random numbers. A training step must run."""
    results = []
    for where in device, torch.device("cpu"):
        model, task, store = small(choice)
        model, batch = model.to(where), store.to(where).batch(store.split("train")[:16], where)
        with ops.plainly():  # the tests hold the CPU's kernels to these, and they compile slowly
            results.append([model.eval()(batch), *gradients(model, model.loss(batch, task))])
            trained = gradients(model, model.train().loss(batch, task))
        assert all(x.isfinite().all() for x in trained)
    assert_near(*results)


def check_fixed_steps(choice: str, device: torch.device, compiles: bool) -> None:
    model, task, store = small(choice)
    model, store = model.to(device), store.to(device)
    twin = copy.deepcopy(model)
    steps = FixedSteps(model, task, store, 16, compiles=compiles, replays=device.type == "cuda")
    for ids in store.split("train").split(16):
        loss = steps.loss(ids)
        assert loss is not None, "the step was not fixed"
        found = [*gradients(model, loss), *model.buffers()]
        expected = gradients(twin, twin.loss(store.batch(ids, device), task))
        assert_near(found, [*expected, *twin.buffers()])


def check_attention_dropout(device: torch.device) -> None:
    """The result is linear in v, so ⟨∂L/∂v, v⟩ = L if both passes drop the same weights."""
    x = torch.randn(300, 3, 4, 24, device=device, requires_grad=True)
    starts, rows = torch.tensor([0, 7, 150, 290], device=device), torch.arange(300, device=device)
    out = segment_attention(x, ops.Segments(starts, 200, rows[:, None] < 290), 0.2, 0.5)
    total = (out * torch.randn_like(out)).sum()
    assert_near([(torch.autograd.grad(total, x)[0] * x)[:, 2].sum()], [total])


def check_triton_scan(device: torch.device) -> None:
    os.environ["LONGHOP_TRITON"] = "1"
    check_model("model=neuralwalker model/sequence=mamba", device)


def check_replayed_run(device: torch.device, precision: str) -> None:
    """Through Lightning and the optimiser, with AMP's depth free to change."""
    with tempfile.TemporaryDirectory() as scratch:
        choice = (
            f"dataset=shaped dataset.graphs=256 model=amp model.num_layers=2 model.norm=layer "
            f"trainer.max_epochs=3 diagnostics=none output_dir='{scratch}' "
            f"trainer.accelerator={device.type} trainer.precision={precision}"
        )
        switches = "name=plain", f"name=replayed trainer.cuda_graphs={device.type == 'cuda'}"
        jobs = [Job(compose(f"{choice} {switch}")) for switch in switches]
        run_locally(jobs)
        errors = [job.record.read().get("error") for job in jobs]
        assert not any(errors), errors
        plain, replayed = (job.record.result()["val"] for job in jobs)
    assert abs(plain - replayed) < (2e-3 if precision == "32" else 2e-2), (plain, replayed)


def checks(device: torch.device) -> Iterator[tuple[str, Callable[[], None]]]:
    """The slowest first."""
    yield f"compiled: {GPS}", partial(check_fixed_steps, GPS, device, True)
    for precision in "32", "bf16-mixed":
        yield f"a replayed run in {precision}", partial(check_replayed_run, device, precision)
    yield "Triton scan", partial(check_triton_scan, device)
    yield "dropout in padded attention", partial(check_attention_dropout, device)
    for choice in REPLAYED:
        yield f"replayed: {choice}", partial(check_fixed_steps, choice, device, False)
    for choice in MODELS:
        yield choice, partial(check_model, choice, device)


def passes(name: str, check: Callable[[], None]) -> bool:
    torch.set_num_threads(1)
    torch.backends.cudnn.allow_tf32 = False  # or convolutions would differ from the CPU's
    try:
        check()
    except Exception:
        print(f"FAILED {name}\n{traceback.format_exc()}", flush=True)
        return False
    print(f"ok     {name}", flush=True)
    return True


def run_checks(device: torch.device) -> list[bool]:
    """Each in a process of its own: after a fault on the GPU, every later call would fail too."""
    start_importing()
    context, at_once = multiprocessing.get_context("forkserver"), min(os.cpu_count(), 8)
    with ProcessPoolExecutor(at_once, context, max_tasks_per_child=1) as pool:
        return list(pool.map(passes, *zip(*checks(device), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", metavar="PRESET", help="time only these")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    chosen = parser.parse_args()
    if chosen.device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no CUDA GPU here.")
    if unknown := set(chosen.presets) - WORKLOADS.keys():
        parser.error(f"{', '.join(unknown)}: choose from {', '.join(WORKLOADS)}")
    device = torch.device("cuda:0" if chosen.device == "cuda" else "cpu")
    outcomes = run_checks(device)
    with tempfile.TemporaryDirectory() as scratch:
        outcomes.append(time_workloads(chosen.presets or list(WORKLOADS), device, Path(scratch)))
    sys.exit(None if all(outcomes) else f"{outcomes.count(False)} checks failed.")


if __name__ == "__main__":
    main()
