"""longhop prepare"""

import re
import sys
import tempfile
from typing import Any

from longhop.cli.hydra_app import run_jobs
from longhop.errors import UserError


def main(arguments: list[str]) -> None:
    """It takes the arguments of `longhop train`, and prepares here wherever that would train."""
    own = [each for each in arguments if not re.match(r"[+~]*hydra[./](launcher|sweeper)", each)]
    with tempfile.TemporaryDirectory() as scratch:  # for Hydra's notes on a sweep
        here = "hydra/launcher=basic", "hydra/sweeper=basic", f"hydra.sweep.dir='{scratch}'"
        run_jobs("prepare", [*own, *here], _job)


def _job(config: dict[str, Any]) -> None:
    try:
        _prepare(config)
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")  # or Hydra would add lines of its own


def _prepare(config: dict[str, Any]) -> None:
    from longhop.data.store import SPLITS
    from longhop.training.experiment import Experiment

    experiment = Experiment(config)
    store = experiment.load_store()
    reports = store.write_reports(experiment.run.cache_dir / f"reports-{store.fingerprint[:12]}")
    for line in *store.notes, *(f"The rows are listed in {path}" for path in reports):
        print(line)
    sizes = " / ".join(f"{store.size(split):,}" for split in SPLITS)
    unit = "graphs" if len(store) > 1 else f"{store.schema.target.level}s of one graph"
    print(
        f"{experiment.dataset.name} is ready in {experiment.run.cache_dir}: {sizes} {unit}, "
        f"{int(store.num_nodes.sum()):,} nodes, {int(store.num_edges.sum()):,} edges, "
        f"encodings: {', '.join(config['encoding']) or 'none'}"
    )
