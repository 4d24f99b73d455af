"""Copy the finished runs of `make reproduce` to results/, and rewrite docs/results.md from those.

A copy has no checkpoints, and none of the paths of the machine that it was trained on.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

import yaml
from reproduce import OUTPUT_DIR

from longhop.cli.list import options
from longhop.reporting.provenance import preset_of
from longhop.reporting.runs import Run, is_run, read_runs, walk
from longhop.run_folder import RunFolder

ROOT = Path(__file__).resolve().parents[1]
RESULTS, PAGE = ROOT / "results", ROOT / "docs/results.md"
_PATHS = {"data_dir": "data", "cache_dir": "~/.cache/longhop", "output_dir": OUTPUT_DIR}


def finished_runs(folder: Path) -> list[Run]:
    runs, damaged = read_runs(path for path, names in walk([folder]) if is_run(path, names))
    if damaged:
        sys.exit("\n".join(damaged))
    return [run for run in runs if run.is_finished]


def keep(run: Run, results: Path) -> None:
    copy = RunFolder(results.joinpath(run.config["name"], *run.folder.path.parts[-2:]))
    shutil.rmtree(copy.path, ignore_errors=True)
    copy.path.mkdir(parents=True)
    overrides = [each for each in run.config["overrides"] if each.split("=")[0] not in _PATHS]
    config = run.config | _PATHS | {"overrides": overrides}
    copy.config.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    shutil.copy(run.folder.result, copy.result)
    shutil.copy(run.folder.metrics, copy.metrics)
    if run.folder.diagnosis.exists():
        found = json.loads(run.folder.diagnosis.read_bytes())
        found.pop("example", None)  # a graph of the data set, whose terms may forbid copies
        copy.diagnosis.write_text(json.dumps(found) + "\n", encoding="utf-8")


def table(results: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        report = "-m", "longhop", "report", results, "--one-table", "--output", scratch
        subprocess.run([sys.executable, *report], check=True, stdout=subprocess.DEVNULL)
        text = Path(scratch, "report.md").read_text(encoding="utf-8")
    # The list at the end gives paths, of the configs that have fewer seeds than others.
    return text[text.index("|") :].partition("\n- ")[0].strip()


def presets_not_run(results: Path) -> str:
    """Those without a row of their own, at their full length."""
    runs = finished_runs(results)
    whole = {preset_of(run) for run in runs if run.config["name"] in ("published", "records")}
    by_dataset = defaultdict(list)
    for preset in sorted(set(options("experiment")) - whole):
        dataset, _, model = preset.partition("/")
        by_dataset[dataset].append(model)
    listed = "; ".join(f"`{name}`: {', '.join(models)}" for name, models in by_dataset.items())
    return textwrap.fill(f"{listed}.", 150)


def rewritten(page: str, results: Path) -> str:
    for name, text in ("table", table(results)), ("not run", presets_not_run(results)):
        before, rest = page.split(start := f"<!-- {name} -->")
        page = f"{before}{start}\n\n{text}\n\n{rest[rest.index('<!-- end -->') :]}"
    return page


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_dir", nargs="?", type=Path, default=OUTPUT_DIR)
    for finished in finished_runs(parser.parse_args().output_dir):
        keep(finished, RESULTS)
    PAGE.write_text(rewritten(PAGE.read_text(encoding="utf-8"), RESULTS), encoding="utf-8")
