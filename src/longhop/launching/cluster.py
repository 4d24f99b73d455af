"""Jobs as Slurm job arrays, through submitit."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from longhop import job_record, ranks, signals, slurm
from longhop.allocator import collect_rarely
from longhop.arguments import PositiveFloat, PositiveInt
from longhop.console import console
from longhop.errors import CodeChangedError, UserError
from longhop.files import value_digest
from longhop.launching.attempt import failure_noted, train
from longhop.launching.job import Job

if TYPE_CHECKING:
    from longhop.data.store import Store
    from longhop.training.experiment import Experiment

_MAX_ARRAY = 1000  # Slurm's default limit
_SECONDS_FOR_OTHER_RANKS = 60
_LONGEST_POLL_SECONDS = 30


@dataclass(frozen=True, kw_only=True)
class SlurmSettings:
    partition: str | None
    account: str | int | None
    qos: str | None
    constraint: str | None
    gpu_type: str | None
    cpus_per_task: PositiveInt | None
    mem_gb: PositiveFloat | None
    timeout_min: PositiveInt
    signal_delay_s: PositiveInt
    array_parallelism: PositiveInt
    wait: bool
    setup: list[str] = field(default_factory=list)
    additional_parameters: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Slurm may send the warning up to a minute early.
        if 60 * self.timeout_min <= self.signal_delay_s + 60:
            raise UserError(
                f"hydra.launcher.timeout_min={self.timeout_min} leaves no time to train: a job "
                f"stops up to {self.signal_delay_s + 60} s before its limit."
            )


class _Resources(NamedTuple):
    nodes: int
    tasks_per_node: int
    on_gpu: bool


def submit(jobs: Sequence[Job], settings: SlurmSettings) -> None:
    """Those that are neither finished nor in the queue. Their data is fetched here first."""
    partition_has_gpus = bool(settings.gpu_type) or slurm.has_gpus(settings.partition)
    ids = {job.number: job.record.read().get("slurm_id", "") for job in jobs}
    queue = slurm.queue(filter(None, ids.values()))
    arrays, stores = defaultdict(list), dict[str, "Store"]()
    for job in (job for job in jobs if ids[job.number] not in queue):
        job.record.reset(settings=job.label)
        try:
            with failure_noted(job.record):
                experiment, is_finished = _check(job, stores)
                resources = _resources(job, experiment, partition_has_gpus)
        except Exception as error:
            if signals.received or isinstance(error, CodeChangedError):
                raise
        else:
            if not is_finished:
                arrays[job.study, resources].append(job)
    for (study, resources), alike in arrays.items():
        for start in range(0, len(alike), _MAX_ARRAY):
            _submit_array(alike[start : start + _MAX_ARRAY], study, resources, settings)


def _check(job: Job, stores: dict[str, "Store"]) -> tuple["Experiment", bool]:
    """Also whether the run is finished. `stores` spares hashing the raw files for every job."""
    from longhop.training.experiment import Experiment
    from longhop.training.placement import place, refuse_changed_code

    experiment = Experiment(job.config)
    data = value_digest([experiment.config[key] for key in ("dataset", "data_dir", "cache_dir")])
    folder, stores[data], _ = place(experiment, stores.get(data))
    job.record.update(folder=folder.path)
    refuse_changed_code(experiment, folder)
    return experiment, job.record.result().get("status") == "finished"


def _resources(job: Job, experiment: "Experiment", partition_has_gpus: bool) -> _Resources:
    accelerator = experiment.trainer.accelerator
    if job.devices is None:
        raise UserError("Slurm must be told how many devices a node gives. Set trainer.devices=N.")
    on_gpu = partition_has_gpus if accelerator == "auto" else accelerator != "cpu"
    return _Resources(job.nodes, job.devices, on_gpu)


def _sbatch_options(resources: _Resources, settings: SlurmSettings) -> dict[str, Any]:
    gres = filter(None, ["gpu", settings.gpu_type, str(resources.tasks_per_node)])
    cpus = [f"--cpus-per-task={settings.cpus_per_task}"] if settings.cpus_per_task else []
    shared = "partition", "account", "qos", "constraint", "cpus_per_task", "signal_delay_s"
    return {key: getattr(settings, key) for key in (*shared, "array_parallelism", "setup")} | {
        "job_name": "longhop",
        "nodes": resources.nodes,
        "ntasks_per_node": resources.tasks_per_node,
        "gres": ":".join(gres) if resources.on_gpu else None,
        "mem": f"{round(1024 * settings.mem_gb)}M" if settings.mem_gb else None,
        "time": settings.timeout_min,
        "wckey": None,
        "stderr_to_stdout": True,
        "srun_args": [f"--wait={_SECONDS_FOR_OTHER_RANKS}", *cpus],  # srun may not inherit them
        "additional_parameters": {"requeue": True, **settings.additional_parameters},
    }


def _submit_array(
    jobs: list[Job], study: Path, resources: _Resources, settings: SlurmSettings
) -> None:
    import submitit

    if "%" in str(study):
        raise UserError(f"Slurm would take the % in {study} for a pattern. Choose another name.")
    executor = submitit.SlurmExecutor(study / job_record.FOLDER / "slurm")
    executor.update_parameters(**_sbatch_options(resources, settings))
    try:
        own = {k: v for k, v in os.environ.items() if k.startswith(("SLURM_CONF", "SBATCH_"))}
        # The jobs must not inherit the settings of an allocation that this command runs in.
        with submitit.helpers.clean_env(["OMP_NUM_THREADS"]):
            os.environ.update(own)
            submitted = executor.map_array(_work, jobs)
    except submitit.core.utils.FailedJobError as error:
        raise UserError(f"Slurm refused the jobs. Check hydra.launcher. {error}") from error
    for job, each in zip(jobs, submitted, strict=True):
        job.record.update(slurm_id=each.job_id, output=each.paths.stdout)
    console.print(f"Submitted {len(jobs)} job(s) to Slurm as {each.job_id.partition('_')[0]}.")


def _work(job: Job) -> None:
    """One task of a Slurm job. An exception makes Slurm show the job as failed."""
    signals.install()  # in place of submitit's, which would requeue before the run is closed
    collect_rarely()
    os.environ.update(job.environment)
    slurm.use_allotted_cpus()
    if ranks.is_first():
        job.record.clear_error()  # of an attempt that Slurm has requeued
    folder = job.record.folder
    requeued = slurm.requeued_if_out_of_time(folder.path if folder else job.study, job.record.fail)
    try:
        with requeued, failure_noted(job.record):
            train(job.config, job.record)
    finally:
        if signals.received:
            sys.exit(128 + signals.received)


def wait_for(jobs: Sequence[Job]) -> None:
    """Through squeue, as submitit's own waiting needs accounting and misses killed jobs."""
    ids = list(filter(None, (job.record.read().get("slurm_id") for job in jobs)))
    pause, shown = 1.0, None
    while True:
        with suppress(UserError):  # a busy Slurm fails to answer now and then
            if not (left := len(slurm.queue(ids).keys() & ids)):
                return
            if shown != (shown := left):
                console.print(f"Waiting for {left} job(s) in Slurm's queue.")
        time.sleep(pause)
        pause = min(1.1 * pause, _LONGEST_POLL_SECONDS)
