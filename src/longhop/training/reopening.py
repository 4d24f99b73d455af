"""The experiment and the data of a stored run."""

from collections.abc import Sequence
from importlib.resources import files
from os.path import isdir
from typing import Any

from omegaconf import OmegaConf

from longhop.data.store import Store
from longhop.errors import UserError
from longhop.training.experiment import Experiment


def reopen(
    checkpoint: dict[str, Any], settings: Sequence[tuple[str, object]]
) -> tuple[Experiment, Store]:
    """On one device in float32, unless `settings`, which are (key, value), say otherwise."""
    saved = checkpoint["longhop"]
    config = OmegaConf.create(saved["config"])
    config.trainer.update(
        accelerator="auto", devices=1, num_nodes=1, precision="32-true",
        limit_val_batches=1.0, limit_test_batches=1.0, compile=False, cuda_graphs=False,
    )  # fmt: skip
    # The run may be from another machine, or from a home that Path would raise on.
    if not isdir(config.cache_dir):  # noqa: PTH112
        config.cache_dir = OmegaConf.load(str(files("longhop.configs") / "config.yaml")).cache_dir
    for key, value in settings:
        OmegaConf.update(config, key, value)
    experiment = Experiment(OmegaConf.to_container(config))  # type: ignore[arg-type]
    # The addresses and paths come from the run folder, which may be someone else's.
    store = experiment.load_store(download=False)
    if any(key.startswith("dataset.test.") for key, _ in settings):
        if not isinstance(saved["config"]["dataset"].get("test"), dict):
            raise UserError("Only generated data sets have test graphs of a size to choose.")
    elif store.fingerprint != saved["data_fingerprint"]:
        own = {f"dataset.{key}": path for key, path in experiment.source.own_paths().items()}
        key, where = next(iter(own.items()), ("data_dir", experiment.run.data_dir))
        raise UserError(
            f"The data in {where} is not what this run was trained on. "
            f"Set {key} to the place that has it."
        )
    return experiment, store
