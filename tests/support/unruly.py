"""An optimiser through which a test sees into a job's processes, and makes them fail."""

import json
import os
import signal
import time
from pathlib import Path

import torch

UNRULY = "optimizer._target_=support.unruly.Unruly"

steps = 0  # a job that saw another's state would not start at zero


class Unruly(torch.optim.AdamW):
    """Its faults strike while the environment has FAULTS, and it reports to the folder SEEN."""

    def __init__(self, params, *, fault: str = "none", pause: float = 0, **options):
        super().__init__(params, **options)
        self.fault, self.pause = fault if "FAULTS" in os.environ else "none", pause

    def step(self, closure=None):
        global steps
        rank = torch.distributed.get_rank() if torch.distributed.is_initialized() else 0
        if steps == 3 and self.fault in ("raise", f"raise_on_rank_{rank}"):
            raise ZeroDivisionError(f"on rank {rank}")
        if steps == 3 and self.fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        loss = super().step(closure)
        steps += 1
        time.sleep(self.pause)
        if folder := os.environ.get("SEEN"):
            weights = torch.cat(
                [p.detach().flatten() for g in self.param_groups for p in g["params"]]
            )
            seen = {
                "steps": steps,
                "threads": torch.get_num_threads(),
                "weights": weights.numpy().tobytes().hex(),
            }
            Path(folder, f"{os.environ.get('JOB', 0)}-{rank}.json").write_text(json.dumps(seen))
        return loss


def seen_by_job(folder):
    """What each rank last reported."""
    found = {}
    for path in sorted(Path(folder).glob("*-*.json")):
        found.setdefault(int(path.stem.partition("-")[0]), []).append(json.loads(path.read_text()))
    return found
