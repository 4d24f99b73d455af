import os
import platform

# Before torch is imported: test workers and the commands that they start share the cores.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "passive"
os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"
# The basis of a repeated eigenvalue depends on the kernels, and so do the stored runs' scores.
if platform.machine() == "x86_64":
    os.environ["OPENBLAS_CORETYPE"] = "Haswell"

from pathlib import Path

import pytest
import torch
from hypothesis import settings
from support.raw_files import write_raw_files
from support.workspace import Workspace

THREADED = "test_against_pyg", "test_gps", "test_run"

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def _threads_for_kernels(request):
    """The tests that hold kernels to formulas run them on two threads, and so does resuming."""
    is_threaded = request.path.parent.name == "ops" or request.path.stem in THREADED
    torch.set_num_threads(2 if is_threaded else 1)


@pytest.fixture(autouse=True)
def _no_outside_host(monkeypatch):
    """A download that a test did not expect goes to a closed port on loopback."""
    for name in "http_proxy", "https_proxy":
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True, scope="session")
def _no_cache_at_home(tmp_path_factory):
    os.environ["LONGHOP_CACHE_DIR"] = str(tmp_path_factory.mktemp("default_cache"))


@pytest.fixture(scope="session")
def raw_files(tmp_path_factory):
    """A data_dir with a small data set in each raw layout, and a cache_dir to go with it."""
    root = tmp_path_factory.mktemp("raw")
    write_raw_files(root / "data")
    return root


@pytest.fixture
def workspace(raw_files, tmp_path):
    return Workspace(raw_files / "data", raw_files / "cache", tmp_path / "outputs")


@pytest.fixture
def unruly(monkeypatch, tmp_path):
    """Lets commands import `support.unruly`. Returns the folder that it reports to."""
    (seen := tmp_path / "seen").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setenv("SEEN", str(seen))
    monkeypatch.setenv("FAULTS", "1")
    return seen


@pytest.fixture(scope="session")
def reference():
    """The folder of real data, which is not part of the project."""
    if not (folder := os.environ.get("LONGHOP_REFERENCE_DIR")):
        pytest.skip("set LONGHOP_REFERENCE_DIR to a folder whose data/ has the real files")
    return Path(folder).resolve()
