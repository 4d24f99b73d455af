"""Train the runs of docs/results.md into outputs/results, and diagnose those of the comparison.

Repeat it to resume. With hydra/launcher=slurm it returns at once: repeat it when the jobs are done.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from longhop.run_folder import RunFolder, find_checkpoints, study_path

OUTPUT_DIR = "outputs/results"

_SCHEDULE = "trainer.max_epochs=20 scheduler.warmup_epochs=2 trainer.gradient_clip_val=1"
_SSSP = f"dataset=sssp dataset.batch_size=32 {_SCHEDULE}"
_PEPTIDES = f"dataset=peptides_func encoding=rwse dataset.batch_size=32 {_SCHEDULE}"
_GPS = "model=gps model/backbone=gcn"
_WALKER = "model=neuralwalker model/backbone=gcn"
_REDUCED = (
    f"{_WALKER} model/sequence=conv model.walks.length=50 model.walks.sample_rate=0.1 "
    "model.walks.eval_rate=0.1"
)

SWEEPS = [
    ("published", "experiment=peptides_func/gcn_plus"),
    ("published", "experiment=peptides_func/gcn seed=0,1"),
    ("records", "experiment=diameter/best seed=0,1,2"),
    ("records", "experiment=sssp/best seed=0,1,2"),
    ("records", "experiment=laplacian/best seed=0,1,2"),
    ("records", "experiment=eccentricity/best seed=0,1,2"),
    # Each width gives about 100,000 parameters. AMP starts as deep as the others are, and its
    # width is for the depth that it grows to.
    ("comparison", f"{_SSSP} model=gcn model.num_layers=10 model.width=94"),
    ("comparison", f"{_SSSP} model=amp model.num_layers=5 model.width=35"),
    ("comparison", f"{_SSSP} model=nba model.num_layers=10 model.width=83"),
    ("comparison", f"{_SSSP} {_GPS} model.num_layers=10 model.width=32"),
    ("comparison", f"{_SSSP} {_WALKER} model/sequence=conv model.width=59"),
    ("comparison", f"{_PEPTIDES} model=gcn model.width=108"),
    ("comparison", f"{_PEPTIDES} model=amp model.num_layers=2 model.width=35"),
    ("comparison", f"{_PEPTIDES} model=nba model.width=111"),
    ("comparison", f"{_PEPTIDES} {_GPS} model.width=40"),
    ("comparison/reduced", f"{_PEPTIDES} {_REDUCED} model.width=57"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", default="", help="a name, or any words of a sweep's settings")
    parser.add_argument("settings", nargs="*", metavar="key=value", help="for every sweep")
    options = parser.parse_args()
    chosen = [sweep for sweep in SWEEPS if options.part in " ".join(sweep)]
    if not chosen:
        parser.error(f"Choose a part from: {', '.join(dict(SWEEPS))}.")
    given = dict(each.partition("=")[::2] for each in options.settings)
    output_dir, failures = given.get("output_dir", OUTPUT_DIR), 0
    for name, settings in chosen:
        own = [*settings.split(), f"name={name}", f"output_dir={OUTPUT_DIR}"]
        kept = [each for each in own if each.partition("=")[0] not in given]
        failures += _longhop("train", "-m", *kept, *options.settings)
    for checkpoint in find_checkpoints(study_path(output_dir, "comparison")):
        run = RunFolder(checkpoint.parent)
        if run.status == "finished" and not run.diagnosis.exists():
            failures += _longhop("diagnose", run.path)
    sys.exit(failures > 0)


def _longhop(*arguments: str | Path) -> bool:
    """Whether it failed."""
    return subprocess.call([sys.executable, "-m", "longhop", *arguments]) != 0


if __name__ == "__main__":
    main()
