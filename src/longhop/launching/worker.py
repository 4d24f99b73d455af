"""A process that was started for one rank of one job."""

import multiprocessing
import os
import signal
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from longhop import signals
from longhop.allocator import collect_rarely
from longhop.errors import CodeChangedError
from longhop.launching.attempt import failure_noted, train
from longhop.launching.job import Job

CODE_CHANGED = 3  # an exit status


@dataclass(frozen=True)
class Share:
    """A job's part of this machine."""

    slot: int
    slots: int
    ranks: int

    def threads(self, total: int) -> int:
        return max(total // (self.slots * self.ranks), 1)

    def gpus(self, visible: list[str]) -> list[str]:
        """In turn, and from the start again if there are more jobs than GPUs."""
        first = self.slot * self.ranks
        return [visible[(first + i) % len(visible)] for i in range(min(self.ranks, len(visible)))]


def count_gpus() -> int:
    import torch

    return torch.cuda.device_count()


def work(job: Job, variables: dict[str, str], share: Share, output: Path | None) -> None:
    try:
        signals.install()
        collect_rarely()
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        with failure_noted(job.record):
            os.environ.update(job.environment | variables)
            if output:
                with output.open("ab") as file:
                    os.dup2(file.fileno(), sys.stdout.fileno())
                    os.dup2(file.fileno(), sys.stderr.fileno())
            _take(share, job)
            train(job.config, job.record)
    except BaseException as error:
        if signals.received:
            sys.exit(128 + signals.received)
        if "error" not in job.record.read():
            raise
        sys.exit(CODE_CHANGED if isinstance(error, CodeChangedError) else 1)
    finally:
        if multiprocessing.active_children():  # joblib's, which this process would wait for
            from joblib.externals.loky import get_reusable_executor

            get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def _stop_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _take(share: Share, job: Job) -> None:
    import torch

    torch.set_num_threads(threads := share.threads(torch.get_num_threads()))
    os.environ["OMP_NUM_THREADS"] = str(threads)  # or Lightning would choose again
    if share.slots > 1 and not (job.is_on_cpu or job.names_its_gpus):
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        gpus = list(map(str, range(count_gpus()))) if visible is None else visible.split(",")
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(share.gpus(gpus))
