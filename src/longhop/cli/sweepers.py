"""What longhop's Hydra sweepers share, and the one that takes every combination."""

import shlex
import sys
from abc import abstractmethod
from collections.abc import Mapping, Sequence

from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

from longhop import ranks
from longhop.cli.hydra_app import grid, parse, resolved
from longhop.cli.launchers import JobFailedError
from longhop.cli.resuming import repeat_command, resumable
from longhop.job_record import JobStatus, count_states, statuses
from longhop.launching.job import Job


class SummarisingSweeper(Sweeper):
    """It learns how jobs went from their records, and so works with any launcher."""

    config: DictConfig
    hydra_context: HydraContext

    def __init__(self, params: Mapping[str, object] | None) -> None:
        self._params = [f"{key}={value}" for key, value in (params or {}).items()]
        self._jobs: list[Job] = []

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.hydra_context, self.config = hydra_context, config
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context, task_function, config
        )

    @abstractmethod
    def explore(self, overrides: list[Override]) -> None:
        """Call `launch` for each batch of jobs."""

    def launch(self, batch: Sequence[Sequence[str]]) -> list[JobStatus]:
        assert self.launcher is not None
        returns = self.launcher.launch(batch, len(self._jobs))
        jobs = [getattr(each, "job", None) or Job(resolved(each.cfg)) for each in returns]  # type: ignore[arg-type]
        self._jobs += jobs
        return statuses([job.record for job in jobs])

    @property
    def whole(self) -> Job:
        """Where the sweep as a whole belongs."""
        return Job({key: self.config[key] for key in ("output_dir", "name")})

    def sweep(self, arguments: list[str]) -> None:
        with resumable(self.whole):
            self.explore(parse([*self._params, *arguments], self.hydra_context.config_loader))
        found = statuses(list({job.record.path: job.record for job in self._jobs}.values()))
        failed = [job for job in found if job.is_missing]
        if ranks.is_first():
            studies = shlex.join(sorted({str(job.study) for job in self._jobs}))
            lines = [f"Jobs: {count_states(found)}.", *(job.describe() for job in failed)]
            lines += [f"To run what is missing: {repeat_command(self.whole)}"] * bool(failed)
            lines += [f"To follow and compare them: longhop report {studies}"]
            print("", *lines, sep="\n", file=sys.stderr if failed else sys.stdout)
        if failed:
            raise JobFailedError


class Grid(SummarisingSweeper):
    def explore(self, overrides: list[Override]) -> None:
        self.launch(grid(overrides))
