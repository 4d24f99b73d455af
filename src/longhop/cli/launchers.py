"""Hydra launchers, which compose a sweep's jobs and hand them to `longhop.launching`."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, OmegaConf

from longhop import ranks
from longhop.cli.hydra_app import parse, resolved
from longhop.console import console
from longhop.errors import UserError
from longhop.job_record import statuses
from longhop.launching import local
from longhop.launching.job import Job

_NEED_NO_SCORES = "grid", "basic", "random"


class JobFailedError(Exception):
    """It has been reported already."""


def label_of(settings: Sequence[str], fixed: Sequence[str] = ()) -> str:
    """Those that are not of a `fixed` key."""
    return " ".join(each for each in settings if each.partition("=")[0] not in fixed)


class _Launcher(Launcher):
    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.context, self.config = hydra_context, config
        given = parse(config.hydra.overrides.task)
        self._fixed = [each.get_key_element() for each in given if not each.is_sweep_override()]

    @abstractmethod
    def run(self, jobs: list[Job]) -> None: ...

    def launch(
        self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int
    ) -> list[JobReturn]:
        numbered = enumerate(job_overrides, initial_job_idx)
        jobs = [self._compose(list(settings), number) for number, settings in numbered]
        self.run(list({job.record.path: job for job in jobs}.values()))
        returns = []
        for job, status in zip(jobs, statuses([job.record for job in jobs]), strict=True):
            each = JobReturn(cfg=None, status=JobStatus.COMPLETED)
            each.job = job  # type: ignore[attr-defined]
            each.return_value = status.result.get("val")
            if status.is_missing:
                each.status, each.return_value = JobStatus.FAILED, UserError(status.describe())
            returns.append(each)
        return returns

    def _compose(self, settings: list[str], number: int) -> Job:
        config = self.context.config_loader.load_sweep_config(self.config, settings)
        config.hydra.job.id = config.hydra.job.num = number
        HydraConfig.instance().set_config(config)  # for ${hydra:job.num}
        environment = {str(key): str(value) for key, value in config.hydra.job.env_set.items()}
        label = label_of(settings, self._fixed)
        return Job(resolved(config, settings), label, number, environment)


class Local(_Launcher):
    def __init__(self, jobs: int) -> None:
        if type(jobs) is not int or not 1 <= jobs <= local.MAX_PROCESSES:
            raise UserError(f"hydra.launcher.jobs must be from 1 to {local.MAX_PROCESSES}.")
        self.jobs = jobs

    def setup(self, **options: Any) -> None:
        super().setup(**options)
        local.start_importing(["wandb"] if OmegaConf.select(self.config, "logger.wandb") else [])

    def run(self, jobs: list[Job]) -> None:
        is_quiet = min(self.jobs, len(jobs)) > 1
        if is_quiet:
            console.print(f"{len(jobs)} jobs, with their output in {jobs[0].record.path.parent}")

        def show(job: Job) -> None:
            (status,) = statuses([job.record])
            if status.state == "finished" and is_quiet:
                score = f"val {status.result['metric']} {status.result['val']:.4f}"
                console.print(f"{status.describe()} ({score})")
            elif status.state != "finished" and ranks.is_first():
                console.print(status.describe())

        local.run_locally(jobs, self.jobs, show)


class Slurm(_Launcher):
    def __init__(self, **settings: Any) -> None:
        from longhop.launching.cluster import SlurmSettings
        from longhop.training.binding import bind

        plain: Any = OmegaConf.to_container(OmegaConf.create(settings), resolve=True)
        self.settings = bind(SlurmSettings, plain, "hydra.launcher")()

    def run(self, jobs: list[Job]) -> None:
        from longhop.launching import cluster

        if any("WANDB_API_KEY" in job.environment for job in jobs):
            raise UserError(
                "hydra.job.env_set is saved with Slurm's jobs, so it must not hold WANDB_API_KEY. "
                "Export the key in your shell, or use `wandb login`."
            )
        cluster.submit(jobs, self.settings)
        sweeper = self.config.hydra.runtime.choices["hydra/sweeper"]
        if self.settings.wait or sweeper not in _NEED_NO_SCORES:
            cluster.wait_for(jobs)
