"""The parts of a config that name no class."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le, Lt

from longhop.arguments import NonNegativeInt, PositiveFloat, PositiveInt
from longhop.run_folder import study_path

BatchLimit = PositiveInt | Annotated[float, Gt(0), Le(1)]  # a number of batches, or a share


@dataclass(kw_only=True)
class RunSettings:
    seed: Annotated[int, Ge(0), Lt(2**32)]
    name: str | int | float
    reuse: bool
    data_dir: Path
    cache_dir: Path
    output_dir: Path
    pretrained: Path | None = None
    overrides: tuple[str, ...] = ()  # of the command, as they were typed

    def __post_init__(self) -> None:
        self.study = study_path(self.output_dir, self.name)
        self.data_dir, self.cache_dir, self.output_dir = (
            path.expanduser().resolve() for path in (self.data_dir, self.cache_dir, self.output_dir)
        )
        self.pretrained = self.pretrained and self.pretrained.expanduser().resolve()


@dataclass(frozen=True, kw_only=True)
class ObjectiveSettings:
    mask_rate: Annotated[float, Gt(0), Lt(1)] | None = None  # none trains on the labels


@dataclass(frozen=True, kw_only=True)
class DatasetSettings:
    """The keys under `dataset` that are not its source's."""

    name: str | int | None  # none is the source's own
    batch_size: PositiveInt  # graphs per step, over all devices
    loss: str | None  # none is the usual one for the kind of target
    metric: str | None
    fold: NonNegativeInt | None = None  # a replicate, like the seed


@dataclass(kw_only=True)
class TrainerSettings:
    max_epochs: PositiveInt
    patience: PositiveInt | None
    gradient_clip_val: PositiveFloat | None
    limit_train_batches: BatchLimit
    limit_val_batches: BatchLimit
    limit_test_batches: BatchLimit
    precision: Literal[32, "32", "32-true", "bf16-mixed", "16-mixed"]
    accelerator: Literal["auto", "cpu", "gpu", "cuda"]
    devices: PositiveInt | list[NonNegativeInt] | Literal["auto"]
    num_nodes: PositiveInt
    compile: bool = False
    cuda_graphs: bool = False

    def __post_init__(self) -> None:
        if self.precision in (32, "32"):
            self.precision = "32-true"


@dataclass(frozen=True, kw_only=True)
class DiagnosticsSettings:
    snapshots: NonNegativeInt  # epochs at which to measure, spread over the run
    graphs: PositiveInt
    probes: Annotated[int, Ge(2)]
    nodes: NonNegativeInt = 0  # sampled for rank, MAD and influence; none leaves these out
    budget: PositiveFloat | None = None  # the share of training that measuring may cost


@dataclass(frozen=True, kw_only=True)
class WandbSettings:
    project: str
    entity: str | None
    mode: Literal["online", "offline", "disabled"]


@dataclass(frozen=True, kw_only=True)
class LoggerSettings:
    wandb: WandbSettings | None
