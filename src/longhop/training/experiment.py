"""The run builder: a resolved config, checked, and the objects that it describes."""

import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from longhop.data import cache
from longhop.data.schema import Schema
from longhop.data.sources import Source
from longhop.data.store import Store
from longhop.errors import UserError
from longhop.files import code_digest, value_digest
from longhop.models import Model
from longhop.models.backbones import PyG
from longhop.run_folder import HARDWARE
from longhop.tasks import Reconstruction, Task, supervised_task
from longhop.training import settings
from longhop.training.architecture import Architecture
from longhop.training.binding import bind, locate, without
from longhop.training.schedules import Schedule

_GROUPS = "dataset model encoding optimizer scheduler trainer logger diagnostics".split()  # noqa: SIM905


class Experiment:
    """Making one is quick, touches no data, and finds the mistakes in `config`."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._classes: list[type] = []
        for group in _GROUPS:
            if not isinstance(config.get(group), Mapping):
                raise UserError(f"The config has no {group}. Choose one; see `longhop list`.")
        self.run = _settings(settings.RunSettings, without(config, [*_GROUPS, "objective"]), "")
        objective = config.get("objective", {})
        if not isinstance(objective, Mapping):
            raise UserError("objective must be one of its group's options; see `longhop list`.")
        self.objective = _settings(settings.ObjectiveSettings, objective, "objective")
        self.trainer = _settings(settings.TrainerSettings, config["trainer"], "trainer")
        self.logger = _settings(settings.LoggerSettings, config["logger"], "logger")
        self.diagnostics = _settings(
            settings.DiagnosticsSettings, config["diagnostics"], "diagnostics"
        )
        source = without(config["dataset"], [f.name for f in fields(settings.DatasetSettings)])
        self.dataset = _settings(
            settings.DatasetSettings, without(config["dataset"], source), "dataset"
        )
        self.source: Source = self._bind(source, "dataset", Source)()
        name = re.sub(r"[^\w.+-]+", "_", str(self.dataset.name or self.source.label))
        self.dataset = replace(self.dataset, name=name.lstrip(".")[:60])
        self.schedule: Schedule = self._bind(config["scheduler"], "scheduler", Schedule)()
        self._architecture = Architecture(config)
        self.model_label = self._architecture.label
        self._optimizer = self._bind(config["optimizer"], "optimizer", Optimizer)
        if self._optimizer.keywords.get("fused") and self.trainer.precision == "16-mixed":
            raise UserError("optimizer.fused cannot be used with trainer.precision=16-mixed.")
        try:
            self.optimizer([nn.Parameter(torch.zeros(1))])
        except (ValueError, RuntimeError) as error:
            raise UserError(f"The optimizer's settings are not possible: {error}.") from error
        paths = {
            key: str(getattr(self.run, key)) for key in ("data_dir", "cache_dir", "output_dir")
        }
        if self.run.pretrained is not None:
            paths["pretrained"] = str(self.run.pretrained)
        self.config = {**config, **paths}
        own_paths = {key: str(path) for key, path in self.source.own_paths().items()}
        self.config["dataset"] = {**config["dataset"], **own_paths}

    def _bind(self, node: Any, key: str, base: Any) -> partial[Any]:
        target = locate(node, key, base)
        self._classes.append(target)
        return bind(target, node, key)

    def load_store(self, *, download: bool = True) -> Store:
        return self.with_encodings(self.load_graphs(download=download))

    def load_graphs(self, *, download: bool = True) -> Store:
        """The store without its encodings, which can take far longer."""
        folders = {"data_dir": self.run.data_dir, "cache_dir": self.run.cache_dir}
        store = cache.load_graphs(self.source, **folders, download=download)
        return store.with_fold(self.dataset.fold or 0)

    def with_encodings(self, store: Store) -> Store:
        return cache.with_statistics(store, self._architecture.statistics(), self.run.cache_dir)

    def fold(self, store: Store) -> int | None:
        """None for data that has no folds to tell apart."""
        return store.fold if len(store.schemas) > 1 else None

    def task(self, store: Store) -> Task:
        if (rate := self.objective.mask_rate) is not None:
            return Reconstruction.of(store.schema, rate, store.size("train"))
        loss, metric = self.dataset.loss, self.dataset.metric or self.source.metric
        return supervised_task(store.schema.target, loss, metric, store.size("train"))

    def model(self, schema: Schema) -> Model:
        """A new model, whose weights follow from the seed."""
        torch.manual_seed(self.run.seed)
        return self._architecture.model(schema)

    def optimizer(self, parameters: Iterable[nn.Parameter | dict[str, Any]]) -> Optimizer:
        # A fused optimiser unscales float16 gradients itself, too late for clipping them.
        can_fuse = "fused" in inspect.signature(self._optimizer.func).parameters
        can_fuse &= "foreach" not in self._optimizer.keywords
        fuse = {"fused": True} if can_fuse and self.trainer.precision != "16-mixed" else {}
        return self._optimizer.func(parameters, **{**fuse, **self._optimizer.keywords})

    @property
    def has_foreign_parts(self) -> bool:
        """longhop's own use all their weights in each step, and ignore padding. Others may not."""
        return any(
            not part.__module__.startswith("longhop.") or issubclass(part, PyG)
            for part in self._architecture.classes
        )

    def code_digest(self) -> str:
        return code_digest(["."], self._classes + self._architecture.classes)

    def run_path(self, store: Store, pretrained_digest: str | None = None) -> Path:
        """The folder's hash covers what changes the result, and neither seed nor fold."""
        identity = {
            group: without(_canonical(self.config[group]), ["name"] if group == "model" else [])
            for group in ("model", "encoding", "optimizer", "scheduler")
        }
        identity["dataset"] = {
            **without(asdict(self.dataset), ["name", "fold"]),
            "data": store.fingerprint,
        }
        identity["trainer"] = without(asdict(self.trainer), HARDWARE)
        if self.objective.mask_rate is not None:
            identity["objective"] = asdict(self.objective)
        if pretrained_digest is not None:
            identity["pretrained"] = {"weights": pretrained_digest}
        group = f"{self.dataset.name}-{self.model_label}-{value_digest(identity)[:8]}"
        fold = "" if self.fold(store) is None else f"-fold{store.fold}"
        return self.run.study / group / f"seed{self.run.seed}{fold}"


def _settings[T](cls: type[T], values: Mapping[str, Any], key: str) -> T:
    return bind(cls, values, key)()


def _canonical(value: Any) -> Any:
    """So that `dropout=0` and `dropout=0.0` are one run."""
    if isinstance(value, Mapping):
        return {key: _canonical(item) for key, item in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
