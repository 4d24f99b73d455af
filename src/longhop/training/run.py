"""One run: start, resume or skip it, and leave its outcome in its folder."""

import math
import secrets
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from omegaconf import OmegaConf

from longhop import signals
from longhop.console import console
from longhop.data.store import SPLITS
from longhop.errors import UserError
from longhop.files import write_text
from longhop.run_folder import RunFolder
from longhop.training.callbacks.diagnostics import Diagnostics
from longhop.training.callbacks.progress import Progress
from longhop.training.callbacks.recorder import Recorder
from longhop.training.callbacks.wandb_run import WandbRun
from longhop.training.checkpoints import read_checkpoint
from longhop.training.environment import describe_environment
from longhop.training.experiment import Experiment
from longhop.training.history import History
from longhop.training.module import Learner
from longhop.training.placement import place, refuse_changed_code
from longhop.training.pretrained import label_use
from longhop.training.trainer import make_trainer, ranks_joined


class Run:
    """Making one loads the data and builds the model, and writes nothing to the run's folder."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.folder, store, pretrained = place(experiment)
        self.learner = Learner(experiment, store)
        self._origin = ""  # of the first weights
        if pretrained:
            self.learner.labels_seen += pretrained.labels_seen(store)
            new = pretrained.load_into(self.learner.model, self.learner.schema, experiment.config)
            self._origin = f"Starting from {pretrained.path}; new: {', '.join(new) or 'nothing'}"
        if experiment.objective.mask_rate is None:
            self.learner.labels_seen.append(label_use(store))
        self.recorder = Recorder(self.folder)
        wandb, diagnostics = experiment.logger.wandb, experiment.diagnostics
        self.wandb = WandbRun(wandb, self.folder) if wandb else None
        probe = Diagnostics() if diagnostics.snapshots else None
        callbacks = [c for c in (probe, self.recorder, self.wandb, Progress()) if c is not None]
        self.trainer = make_trainer(experiment, self.folder.path, callbacks)
        self.learner.task.check(store, experiment.dataset.batch_size)
        self.learner.model.check(store, self.trainer.strategy.root_device)
        share = max(experiment.dataset.batch_size // self.trainer.world_size, 1)
        self.learner.model.check_batch_size(store, share)
        self.learner.store = experiment.with_encodings(store)
        self.data = self.learner.data()
        self.data.trainer = self.trainer
        self.steps_per_epoch, *_ = (len(self.data.loader(split)) for split in SPLITS)

    def complete(self, draw: Callable[[RunFolder], None] | None = None) -> None:
        """Train, or go on training, and score the best epoch. `draw` adds the run's figure."""
        writes, strategy = self.trainer.is_global_zero, self.trainer.strategy
        refuse_changed_code(self.experiment, self.folder)
        with ranks_joined(self.trainer), self.folder.locked() if writes else nullcontext():
            # What the holder of the lock sees decides for all ranks.
            earlier, resuming = strategy.broadcast(
                (self.folder.read_result() or {}, self.folder.last_checkpoint.exists())
            )
            if earlier.get("status") == "finished":
                if writes:
                    console.print(f"Skipping a finished run: {self.folder.path}")
                return
            if resuming:
                last = read_checkpoint(self.folder.last_checkpoint)
                self.learner.history = History(**last["longhop"]["history"])
                self.recorder.restore(last, self.learner.history)
            with self._recorded(earlier) if writes else nullcontext():
                self._fit_and_test(resuming)
                if writes and draw is not None:
                    try:
                        draw(self.folder)
                    except Exception as error:  # which must not cost the run its score
                        self._say(f"The figures could not be drawn: {error!r}")

    def _fit_and_test(self, resuming: bool) -> None:
        if not self.learner.is_complete:
            last = self.folder.last_checkpoint if resuming else None
            self.trainer.fit(self.learner, datamodule=self.data, ckpt_path=last, weights_only=True)
        # A shared disk may show the other ranks an older file.
        is_first = self.trainer.is_global_zero
        best = read_checkpoint(self.folder.best_checkpoint)["state_dict"] if is_first else {}
        self.learner.load_state_dict(self.trainer.strategy.broadcast(best))
        self.trainer.test(self.learner, datamodule=self.data, verbose=False)
        self.recorder.result["test_seconds"] = self.learner.scoring_seconds
        if not math.isfinite(self.learner.score):
            raise UserError(
                "The best epoch's predictions on the test split are not finite. "
                "Lower optimizer.lr, or use model.norm=batch."
            )

    @contextmanager
    def _recorded(self, earlier: dict[str, Any]) -> Iterator[None]:
        """Mark the run as running, and then with however it ends."""
        config, history = self.experiment.config, self.learner.history
        write_text(self.folder.config, OmegaConf.to_yaml(config))
        self.recorder.update(**self._first_result(earlier))
        self.recorder.record(self.learner)
        for note in self.learner.store.notes:
            self._say(note)
        if reports := self.learner.store.write_reports(self.folder.path):
            self._say(f"The rows are listed in {', '.join(path.name for path in reports)}.")
        start = f"Resuming after epoch {len(history)}:" if history.epochs else "Training"
        self._say(f"{start} {self.folder.path}")
        if self._origin and not history.epochs:
            self._say(self._origin)
        try:
            if self.wandb:
                self.wandb.start(config, self.recorder.result)
            yield
        except BaseException as error:
            if signals.received or isinstance(error, KeyboardInterrupt):
                self.recorder.update(status="interrupted")
                self.folder.log("Interrupted")
            else:
                self.recorder.update(status="failed", error=f"{type(error).__name__}: {error}")
                self.folder.log(traceback.format_exc())
            self.recorder.record(self.learner)
            raise
        else:
            count = self.learner.model.num_parameters
            self.recorder.update(status="finished", test=self.learner.score, num_parameters=count)
            self.folder.log(f"Finished: test {self.learner.task.metric_name} {self.learner.score}")
        finally:
            if self.wandb:
                self.wandb.finish(self.learner.history, self.recorder.result)

    def _first_result(self, earlier: dict[str, Any]) -> dict[str, Any]:
        store = self.learner.store
        return {
            "status": "running",
            "id": earlier.get("id", secrets.token_hex(8)),
            "dataset": self.experiment.dataset.name,
            "model": self.experiment.model_label,
            "seed": self.experiment.run.seed,
            "fold": self.experiment.fold(store),
            "metric": self.learner.task.metric_name,
            "higher_is_better": self.learner.task.higher_is_better,
            "val": None,
            "test": None,
            "best_epoch": None,
            "epochs": 0,
            "num_parameters": earlier.get("num_parameters", self.learner.model.num_parameters),
            "steps_per_epoch": self.steps_per_epoch,
            "data": {"fingerprint": store.fingerprint} | {s: store.size(s) for s in SPLITS},
            "environment": describe_environment(self.trainer),
            "code_digest": earlier.get("code_digest", self.experiment.code_digest()),
            "train_seconds": [],
        }

    def _say(self, text: str) -> None:
        console.print(text)
        self.folder.log(text)
