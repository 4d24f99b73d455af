"""The presets' steps on a GPU beside plain PyG, on generated graphs."""

import statistics
from pathlib import Path

import torch
from generated import compose
from timing import KEEPS_AMP_DEPTH, baseline, header, row, step_seconds

from longhop.launching.job import Job
from longhop.launching.local import run_locally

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
