"""SIGKILL at random moments, from filling the cache to writing the result."""

import os
import random
import re
import signal
import time
from dataclasses import replace
from pathlib import Path

import pytest
from support.outcome import assert_readable, assert_same_outcome
from support.workspace import TINY, finish

pytestmark = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux")


def children(pid):
    try:
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    except OSError:
        return []


@pytest.mark.slow
def test_twenty_kills_leave_every_file_readable(workspace, tmp_path):
    """Each job has data of its own, and so a cold cache."""
    cold = replace(workspace, cache_dir=tmp_path / "cache")
    choice = f"{TINY} trainer.max_epochs=12 model.dropout=0.2 encoding=rwse encoding.rwse.width=2"
    sizes = "dataset.train.graphs_per_size"
    process, rng = cold.start(f"{choice} {sizes}=range(10,50)", "-m"), random.Random(0)
    seen, killed, lifetime = set(), 0, None
    while killed < 20 and process.poll() is None:
        if not (jobs := {j for server in children(process.pid) for j in children(server)} - seen):
            time.sleep(0.002)
            continue
        seen |= jobs
        job, started = jobs.pop(), time.monotonic()
        moment = started + (rng.uniform(0, lifetime) if lifetime else 200)
        while (is_alive := Path(f"/proc/{job}").exists()) and time.monotonic() < moment:
            time.sleep(0.002)
        if is_alive:
            os.kill(job, signal.SIGKILL)
            killed += 1
        # How long a job lives. The server's first children are programs that its imports start.
        elif any(folder.status == "finished" for folder in cold.folders()):
            lifetime = time.monotonic() - started
    process.terminate()
    finish(process)
    assert killed == 20
    assert assert_readable(tmp_path) >= {".ckpt", ".json", ".safetensors", ".csv"}
    half_done = [f for f in cold.folders() if f.status != "finished" and f.last_checkpoint.exists()]
    assert half_done
    for folder in half_done[:3]:
        size = re.search(r"train:.*?graphs_per_size: (\d+)", folder.config.read_text(), re.S)[1]
        unbroken = cold.train(f"{choice} {sizes}={size} name=unbroken")
        assert_same_outcome(cold.train(f"{choice} {sizes}={size}"), unbroken)
