import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_wheel_is_whole_and_trains_outside_the_checkout(workspace, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in "src", "configs":
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, source)
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--no-compile"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "-t", site, source], check=True
    )

    def files(folder, pattern):
        return {path.relative_to(folder) for path in folder.rglob(pattern)}

    assert files(ROOT / "src/longhop", "*.py") <= files(site / "longhop", "*.py")
    assert files(ROOT / "configs", "*.yaml") == files(site / "longhop/configs", "*.yaml")
    page = "longhop/reporting/page"
    assert files(ROOT / "src" / page, "*") == files(site / page, "*")
    settings = workspace.overrides("experiment=sssp/gcn trainer.max_epochs=1 diagnostics=none")
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert (site / "hydra_plugins/_longhop.py").exists()
    subprocess.run(
        [site / "bin/longhop", "train", "-m", *settings], cwd=tmp_path, env=environment, check=True
    )
    (result,) = workspace.results()
    assert (result["status"], result["environment"]["git_commit"]) == ("finished", None)
