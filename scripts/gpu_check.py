"""Check longhop on one GPU against the CPU, and time it beside plain PyG. It needs no files.

With --device=cpu it runs what a CPU can, to test this script.
"""

import argparse
import copy
import os
import statistics
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import hydra
import torch
from timing import HERE, KEEPS_AMP_DEPTH, baseline, header, row, step_seconds

from longhop import ops
from longhop.cli.hydra_app import resolved
from longhop.cli.list import options
from longhop.launching.job import Job
from longhop.launching.local import run_locally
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
# Each preset's model and batch size, on generated graphs of its data's size and degree.
PEPTIDES = "dataset=shaped dataset.nodes=151 dataset.spread=0.55 dataset.outputs=10"
ZINC = "dataset=shaped dataset.nodes=23 dataset.spread=0.2"
VOC = (
    "dataset=shaped dataset.shape=planar dataset.nodes=479 dataset.spread=0.02 dataset.outputs=21 "
    "dataset.loss=weighted_cross_entropy dataset.graphs=1000"
)
WORKLOADS = {
    **dict.fromkeys(
        (f"peptides_func/{name}" for name in ("gcn", "gin", "gatedgcn", "nba_gcn", "gps")),
        f"{PEPTIDES} dataset.batch_size=200 dataset.graphs=4000",
    ),
    "peptides_func/gcn_plus": f"{PEPTIDES} dataset.batch_size=16 dataset.graphs=4000",
    "pascalvoc_sp/gatedgcn": f"{VOC} dataset.batch_size=50",
    "pascalvoc_sp/nba_gin": f"{VOC} dataset.batch_size=30",
    "pascalvoc_sp/gps": f"{VOC} dataset.batch_size=50",
    "zinc/gps": f"{ZINC} dataset.batch_size=32",
    "zinc/neuralwalker": f"{ZINC} dataset.batch_size=50 trainer.limit_train_batches=3",
    "zinc/neuralwalker_conv": f"{ZINC} dataset.batch_size=50",
    "sssp/gcn": "",
    "sssp/amp_gin": "",
}
NEVER_FIXED = "pascalvoc_sp/nba_gin", "zinc/neuralwalker", "zinc/neuralwalker_conv"
COMPILED = "peptides_func/gatedgcn", "zinc/gps"  # compiling them all would take too long


def compose(choice: str) -> dict:
    with hydra.initialize_config_module("longhop.configs", version_base="1.3"):
        path = f"hydra.searchpath=['file://{HERE / 'configs'}']"
        return resolved(hydra.compose("config", [path, *choice.split()]))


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
        results.append([model.eval()(batch), *gradients(model, model.loss(batch, task))])
        assert all(x.isfinite().all() for x in gradients(model, model.train().loss(batch, task)))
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
    try:
        check_model("model=neuralwalker model/sequence=mamba", device)
    finally:
        del os.environ["LONGHOP_TRITON"]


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
    for choice in MODELS:
        yield choice, partial(check_model, choice, device)
    yield "Triton scan", partial(check_triton_scan, device)
    yield "dropout in padded attention", partial(check_attention_dropout, device)
    for choice in REPLAYED:
        yield f"replayed: {choice}", partial(check_fixed_steps, choice, device, False)
    for precision in "32", "bf16-mixed":
        yield f"a replayed run in {precision}", partial(check_replayed_run, device, precision)
    yield f"compiled: {GPS}", partial(check_fixed_steps, GPS, device, True)


def passes(name: str, check: Callable[[], None]) -> bool:
    try:
        check()
    except Exception:
        print(f"FAILED {name}\n{traceback.format_exc()}", flush=True)
        return False
    print(f"ok     {name}", flush=True)
    return True


def time_workloads(presets: list[str], device: torch.device, scratch: Path) -> bool:
    """Through the workers of a sweep, which start faster than commands do."""
    modes = {"Default": "", "Compiled": "trainer.compile=true"}
    if device.type == "cuda":
        modes = {"Default": "", "Replayed": "trainer.cuda_graphs=true", "Both": "trainer=gpu_fast"}
    jobs = {}
    for preset in presets:
        count = None if preset in COMPILED else 1 if preset in NEVER_FIXED else -1
        own = dict(list(modes.items())[:count])
        for mode, switch in (
            own | {"Triton": ""} if preset == "zinc/neuralwalker" else own
        ).items():
            choice = (
                f"experiment={preset} trainer.accelerator={device.type} output_dir='{scratch}' "
                f"name={mode} diagnostics=none trainer.max_epochs=3 trainer.limit_train_batches=20 "
                f"trainer.limit_val_batches=1 trainer.limit_test_batches=1 {KEEPS_AMP_DEPTH}"
            )
            config = compose(f"{choice} {WORKLOADS[preset]} {switch}")
            jobs[preset, mode] = Job(
                config, environment={"LONGHOP_TRITON": str(int(mode == "Triton"))}
            )
    run_locally(list(jobs.values()))
    results = {key: job.record.result() for key, job in jobs.items()}
    times = {key: step_seconds(r) for key, r in results.items() if r.get("status") == "finished"}
    for key in jobs.keys() - times.keys():
        print(f"FAILED {' '.join(key)}: {jobs[key].record.read().get('error')}")
    done = [preset for preset in presets if (preset, "Default") in times]
    plain = baseline(*(jobs[preset, "Default"].record.folder.path for preset in done))
    modes["Triton"] = ""
    header("Preset", "PyG step", *modes)
    best = []
    for preset, theirs in zip(done, map(step_seconds, plain), strict=True):
        ratios = {mode: theirs / times[preset, mode] for mode in modes if (preset, mode) in times}
        cells = (f"{ratios[mode]:.1f}x" if mode in ratios else "" for mode in modes)
        row(preset, f"{1000 * theirs:.1f} ms", *cells)
        best.append((ratios["Default"], max(ratios.values())))
    default, fastest = map(statistics.geometric_mean, zip(*best, strict=True))
    print(f"\nGeometric mean: {default:.1f}x by default, {fastest:.1f}x in the best mode")
    return len(times) == len(jobs)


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
    torch.backends.cudnn.allow_tf32 = False  # or convolutions would differ from the CPU's
    outcomes = [passes(name, check) for name, check in checks(device)]
    with tempfile.TemporaryDirectory() as scratch:
        outcomes.append(time_workloads(chosen.presets or list(WORKLOADS), device, Path(scratch)))
    sys.exit(None if all(outcomes) else f"{outcomes.count(False)} checks failed.")


if __name__ == "__main__":
    main()
