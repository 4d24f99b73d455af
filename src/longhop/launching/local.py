"""Jobs on this machine, each in new processes: none can harm or influence another."""

import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any

from longhop import ranks
from longhop.errors import CodeChangedError, UserError
from longhop.launching import worker
from longhop.launching.job import Job

MAX_PROCESSES = 256

_SECONDS_TO_CLOSE = 50  # for a rank to close its run, and W&B's, before it is killed

_context: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")


def start_importing(modules: Iterable[str] = ()) -> None:
    """In the background, in the process that jobs are forked from."""
    if sys.platform == "linux":
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["longhop.launching.preload", *modules])
        forkserver.ensure_running()


@cache
def _gpus() -> int:
    start_importing()
    with ProcessPoolExecutor(1, _context) as pool:  # this process never imports torch
        return pool.submit(worker.count_gpus).result()


def local_ranks(job: Job) -> int:
    return job.devices or max(_gpus(), 1)


class _Processes:
    """The ranks of one job."""

    def __init__(self, job: Job, variables: list[dict[str, str]], share: worker.Share) -> None:
        self.job = job
        self.error: str | None = None
        self._deadline = float("inf")
        self._meeting = ranks.meeting(os.environ | variables[0])
        job.record.reset(settings=job.label)
        output = job.record.path.with_suffix(".log") if share.slots > 1 else None
        if output:
            job.record.update(output=output)
        self.ranks = [
            _context.Process(target=worker.work, args=(job, own, share, output))
            for own in variables
        ]

    @property
    def alive(self) -> list[Any]:
        return [process for process in self.ranks if process.is_alive()]

    def has_ended(self) -> bool:
        alive = self.alive
        if self.error is None and (error := self._find_error()):
            self.error, self._deadline = error, time.monotonic() + _SECONDS_TO_CLOSE
        if time.monotonic() > self._deadline:
            for process in alive:
                process.kill()
        return not alive

    def _find_error(self) -> str | None:
        """NCCL may not notice that a rank on another node has failed, but the record shows it."""
        status, noted = next(filter(None, self._statuses()), None), self.job.record.read()
        if status:
            return noted.get("error") or _describe_exit(status)
        return noted["error"] if self._meeting and noted.get("failed_at") == self._meeting else None

    def _statuses(self) -> list[int | None]:
        return [process.exitcode for process in self.ranks]

    def conclude(self) -> None:
        if worker.CODE_CHANGED in self._statuses():
            raise CodeChangedError(self.error)
        if self.error:
            self.job.record.fail(self.error)


def _describe_exit(status: int) -> str:
    if status > 0:
        return f"Its process exited with status {status}"
    hint = ", as happens when memory runs out" * (-status == signal.SIGKILL)
    return f"Its process was ended by {signal.Signals(-status).name}{hint}"


def run_locally(
    jobs: Sequence[Job], slots: int = 1, ended: Callable[[Job], None] = lambda _: None
) -> None:
    """Up to `slots` at once. How each went is in its record."""
    slots = min(slots, len(jobs))
    for job in jobs:
        if slots * local_ranks(job) > MAX_PROCESSES:
            raise UserError(f"Jobs at once × trainer.devices must not exceed {MAX_PROCESSES}.")
        if slots > 1 and (job.nodes > 1 or ranks.is_rank()):
            raise UserError("Jobs across nodes, srun or torchrun need hydra.launcher.jobs=1.")
        ranks.check_nodes(job.nodes)
    for job in (job for job in jobs if not job.record.path.exists()):
        job.record.reset(settings=job.label)
    start_importing()
    waiting, running = deque(jobs), dict[int, _Processes]()
    try:
        while waiting or running:
            for slot in sorted(set(range(slots)) - running.keys())[: len(waiting)]:
                job = waiting.popleft()
                variables = ranks.of_new_ranks(local_ranks(job), job.nodes, job.number)
                running[slot] = _Processes(
                    job, variables, worker.Share(slot, slots, len(variables))
                )
                for process in running[slot].ranks:
                    process.start()
            if alive := [p.sentinel for each in running.values() for p in each.alive]:
                multiprocessing.connection.wait(alive, timeout=1)
            for slot in [slot for slot, each in running.items() if each.has_ended()]:
                done = running.pop(slot)
                done.conclude()
                ended(done.job)
    finally:
        _stop([process for each in running.values() for process in each.alive])


def _stop(processes: list[Any]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_CLOSE
    try:
        for process in processes:
            process.terminate()
        for process in processes:
            process.join(max(deadline - time.monotonic(), 0))
    finally:  # also on a second Ctrl-C
        for process in processes:
            process.kill()
