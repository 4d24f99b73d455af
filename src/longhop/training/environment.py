"""What a run was made with."""

import platform
import subprocess
from importlib.metadata import version
from typing import Any

import torch
from lightning import Trainer
from llvmlite.binding import get_host_cpu_name

from longhop.files import PACKAGE_ROOT


def describe_environment(trainer: Trainer) -> dict[str, Any]:
    device = trainer.strategy.root_device
    if device.type == "cuda":
        hardware = torch.cuda.get_device_name(device)
    else:
        hardware = f"{platform.machine()} {get_host_cpu_name()}"
    # torch's own version names its CUDA build, and its metadata may not.
    versions = {"python": platform.python_version(), "torch": str(torch.__version__)}
    return {
        "versions": versions | {n: version(n) for n in ("longhop", "lightning", "numba", "numpy")},
        "git_commit": _git_commit(),
        "hardware": hardware,
        "devices": trainer.world_size,
        "threads": torch.get_num_threads(),
        "precision": trainer.precision,
    }


def _git_commit() -> str | None:
    """Of longhop's own checkout; an installed wheel has none, even inside another repository."""
    checkout = PACKAGE_ROOT.parents[1]
    if not (checkout / ".git").exists():
        return None
    command = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        return subprocess.check_output(
            [*command, "--exclude=*"], text=True, stderr=subprocess.DEVNULL
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
