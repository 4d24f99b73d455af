"""One W&B run for each run folder."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from lightning import Callback, Trainer

from longhop.console import console
from longhop.errors import UserError
from longhop.run_folder import RunFolder
from longhop.training.history import History
from longhop.training.module import Learner
from longhop.training.settings import WandbSettings

_TIMEOUT_SECONDS = 20
_SUMMARY = "status", "metric", "val", "test", "best_epoch", "num_parameters", "error"


class WandbRun(Callback):
    """W&B's step is the epoch, and every epoch that the run lacks is sent.

    An offline file therefore holds its run from the start.
    """

    def __init__(self, settings: WandbSettings, folder: RunFolder) -> None:
        self.settings, self.folder = settings, folder
        self.run: Any = None
        self._next_epoch = 1

    def start(self, config: Mapping[str, Any], result: Mapping[str, Any]) -> None:
        """Without a key or a network, the run is logged offline and training goes on."""
        import wandb

        group, seed = self.folder.path.parts[-2:]
        options: dict[str, Any] = asdict(self.settings) | {
            "id": result["id"],
            "group": group,
            "name": f"{group}/{seed}",
            "dir": self.folder.path,
            "config": {**config, **{f"{key}_label": result[key] for key in ("dataset", "model")}},
            "settings": {
                "init_timeout": _TIMEOUT_SECONDS,
                "finish_timeout": 2 * _TIMEOUT_SECONDS,  # within Slurm's warning of a time limit
                "console": "off",
            },
        }
        if options["mode"] == "online":
            try:
                if not wandb.login(prompt=False, verify=False):
                    raise wandb.errors.UsageError("there is no API key; run `wandb login`")
                self.run = wandb.init(**options, resume="allow")
            except Exception as error:
                console.print(f"W&B: {error}\nLogging offline. {self._how_to_upload()}")
                options["mode"] = "offline"
                wandb.teardown()  # or the failed attempt keeps hold of the run's id
        with self._harmless():
            try:
                self.run = self.run or wandb.init(**options)
            except wandb.errors.UsageError as error:
                raise UserError(f"W&B cannot start: {error} Check logger.wandb.") from error
            self._next_epoch = max(self.run.step, 1)
            self.run.define_metric("*", step_metric="epoch")

    def _how_to_upload(self) -> str:
        runs = shlex.quote(str(self.folder.path / "wandb")) + "/*run-2*"
        return f"To upload: wandb sync --include-online {runs}"

    @contextmanager
    def _harmless(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # W&B's own process may have died
            console.print(f"W&B has stopped logging: {error}. {self._how_to_upload()}")
            self.run = None

    def on_train_epoch_end(self, trainer: Trainer, learner: Learner) -> None:  # type: ignore[override]
        if self.run is not None:
            with self._harmless():
                self._log_epochs(learner.history)

    def _log_epochs(self, history: History) -> None:
        for epoch in range(self._next_epoch, len(history) + 1):
            self.run.log(_epoch_row(history, epoch), step=epoch, commit=True)
            self._next_epoch = epoch + 1

    def _log_layers(self, rows: list[dict[str, float]]) -> None:
        for name in rows[0] if rows else ():  # by name, which takes precedence over "*"
            self.run.define_metric(name, step_metric=None if name == "layer" else "layer")
        for row in rows:
            self.run.log(row)

    def finish(self, history: History, result: Mapping[str, Any]) -> None:
        import wandb

        if self.run is None:
            return
        with self._harmless():
            self._log_epochs(history)
            if result["status"] == "finished":
                self._log_layers(list(_layer_rows(history)))
            # A chart of `val` would show the last epoch's.
            summary = {key: result.get(key) for key in _SUMMARY} | {"best_val": result["val"]}
            self.run.summary.update(summary)
            if result["status"] == "interrupted":
                self.run.mark_preempting()
            self.run.finish(exit_code=int(result["status"] != "finished"))
            wandb.teardown()


def _epoch_row(history: History, epoch: int) -> dict[str, float]:
    row = dict(history.epochs[epoch - 1])
    for layer in (each for each in history.diagnostics if each["epoch"] == epoch):
        names = layer.keys() - {"epoch", "layer"}
        row |= {f"{name}/layer_{layer['layer']:02}": layer[name] for name in names}
    row |= next((each for each in history.influence if each["epoch"] == epoch), {})
    for name, values in history.by_layer[epoch - 1].items() if history.by_layer else ():
        row |= {f"{name}/layer_{n:02}": value for n, value in enumerate(values, 1)}
    return row


def _layer_rows(history: History) -> Iterator[dict[str, float]]:
    """The snapshot nearest the best epoch, against the layer, where runs share one chart."""
    best = history.best_epoch
    epochs = [row["epoch"] for row in history.diagnostics]
    nearest = min(epochs, key=lambda epoch: abs(epoch - best), default=None)
    for row in (row for row in history.diagnostics if row["epoch"] == nearest):
        names = row.keys() - {"epoch", "layer"}
        yield {"layer": row["layer"]} | {f"by_layer/{name}": row[name] for name in names}
