"""Random and Bayesian search over the validation score, with Optuna's samplers.

The trials are saved with the study, so a repeated search takes them again and finds their runs.
"""

import json
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

from filelock import FileLock
from hydra.core.override_parser.types import IntervalSweep, Override

from longhop import job_record
from longhop.cli.hydra_app import MAX_JOBS, grid, settings_of
from longhop.cli.sweepers import SummarisingSweeper
from longhop.console import console
from longhop.errors import UserError
from longhop.files import value_digest, write_text
from longhop.job_record import JobStatus
from longhop.run_folder import CIRCUMSTANCES, HARDWARE

if TYPE_CHECKING:
    from optuna import Study, Trial

_REPLICATES = "seed", "dataset.fold", "dataset.split_seed"
_NOT_SEARCHED = *_REPLICATES, *CIRCUMSTANCES, *(f"trainer.{key}" for key in HARDWARE)
_DATA = "dataset", *(f"dataset.{k}" for k in ("path", "targets", "split", "fractions", "num_folds"))


class Search(SummarisingSweeper):
    """A trial runs every seed, fold and split, and its score is their mean."""

    def __init__(
        self,
        *,
        method: Literal["random", "bayesian"],
        trials: int,
        seed: int,
        params: Mapping[str, object] | None,
        at_once: int = MAX_JOBS,
        random_trials: int = 0,
    ) -> None:
        super().__init__(params)
        counts = {
            "trials": trials,
            "at_once": at_once,
            "seed": seed,
            "random_trials": random_trials,
        }
        for key, value in counts.items():
            least, most = int(key in ("trials", "at_once")), 2**31 if key == "seed" else MAX_JOBS
            if type(value) is not int or not least <= value <= most:
                raise UserError(f"hydra.sweeper.{key} must be from {least} to {most:,}.")
        self.method, self.trials, self.seed = method, trials, seed
        self.at_once, self.random_trials = at_once, random_trials
        self._measure: tuple[str, ...] | None = None  # the data set and the metric

    def explore(self, overrides: list[Override]) -> None:
        space = [
            o for o in overrides if o.is_sweep_override() and o.key_or_group not in _REPLICATES
        ]
        if not space:
            raise UserError("A search needs a range, as in 'optimizer.lr=interval(0.001,0.01)'.")
        if any(each.key_or_group in _DATA for each in space):
            raise UserError(
                "Scores on different data sets or splits do not compare. Search on each."
            )
        replicates = grid([each for each in overrides if each not in space])
        if self.trials * len(replicates) > MAX_JOBS:
            raise UserError(f"A sweep can have at most {MAX_JOBS:,} jobs.")
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study, scored = optuna.create_study(direction="minimize"), []
        for done in range(0, self.trials, self.at_once):
            numbers = range(done, min(done + self.at_once, self.trials))
            with self._saved_trials(overrides) as saved:
                trials, choices = zip(
                    *(self._ask(study, n, space, saved) for n in numbers), strict=True
                )
            jobs = iter(self.launch([[*r, *choice] for choice in choices for r in replicates]))
            for trial, choice in zip(trials, choices, strict=True):
                error, score = self._score([next(jobs) for _ in replicates])
                study.tell(trial, error)
                scored.append((error, score, choice))
        error, score, choice = min(scored, key=lambda each: each[0])
        if math.isfinite(error):
            count = sum(math.isfinite(each[0]) for each in scored)
            console.print(f"Best of {count} trials: {' '.join(choice)} (mean val {score:.4f})")

    @contextmanager
    def _saved_trials(self, overrides: list[Override]) -> Iterator[list[dict[str, Any]]]:
        lines = sorted(
            str(each.input_line)
            for each in overrides
            if each.key_or_group not in _NOT_SEARCHED
            or (each.is_sweep_override() and each.key_or_group not in _REPLICATES)
        )
        key = value_digest([self.method, self.seed, lines])[:12]
        path = self.whole.study / job_record.FOLDER / f"trials-{key}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                saved = json.loads(path.read_bytes()) if path.exists() else []
            except ValueError as error:
                raise UserError(
                    f"{path} is damaged. Delete it to propose the trials anew."
                ) from error
            yield saved
            write_text(path, json.dumps(saved, indent=2) + "\n")

    def _ask(
        self, study: "Study", number: int, space: list[Override], saved: list[dict[str, Any]]
    ) -> tuple["Trial", list[str]]:
        from optuna import samplers

        seed = int(value_digest([self.seed, number])[:8], 16)
        if number < len(saved):
            study.enqueue_trial(saved[number])
        elif self.method == "bayesian":
            study.sampler = samplers.TPESampler(seed=seed, n_startup_trials=self.random_trials)
        else:
            study.sampler = samplers.RandomSampler(seed)
        trial = study.ask()
        settings = [_suggest(trial, each) for each in space]
        saved[number : number + 1] = [trial.params]
        return trial, settings

    def _score(self, jobs: Sequence[JobStatus]) -> tuple[float, float]:
        """The error to minimise, and the score. A failed trial is the worst, and so is avoided."""
        if any(job.state != "finished" for job in jobs):
            return math.inf, math.nan
        result = jobs[0].result
        measure = result["dataset"], result["metric"]
        self._measure = self._measure or measure
        if measure != self._measure:
            raise UserError(f"A search cannot compare {self._measure} with {measure}.")
        score = statistics.fmean(job.result["val"] for job in jobs)
        return -score if result["higher_is_better"] else score, score


def _suggest(trial: "Trial", override: Override) -> str:
    key, values = override.get_key_element(), override.value()
    if isinstance(values, IntervalSweep):
        low, high, log = values.start, values.end, "log" in values.tags
        assert low is not None
        assert high is not None
        if low > high or (log and low <= 0):
            raise UserError(
                f"{override.input_line} must rise, and be positive if it is logarithmic."
            )
        if isinstance(low, int) and isinstance(high, int):
            return f"{key}={trial.suggest_int(key, low, high, log=log)}"
        rounded = float(f"{trial.suggest_float(key, low, high, log=log):.4g}")  # easier to type
        return f"{key}={min(max(rounded, low), high)}"
    settings = settings_of(override)
    if override.is_range_sweep():  # whose values have an order
        return settings[trial.suggest_int(key, 0, len(settings) - 1)]
    return trial.suggest_categorical(key, settings)
