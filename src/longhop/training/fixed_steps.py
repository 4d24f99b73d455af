"""Training steps of a few fixed shapes, with compiled blocks, or replayed as CUDA graphs."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch._dynamo.exc import FailOnRecompileLimitHit, TorchDynamoException

from longhop import ops
from longhop.console import console
from longhop.data.padding import Shape, padded_batch, shapes_for
from longhop.data.store import Store
from longhop.models import Model
from longhop.tasks import Task
from longhop.training.host_reads import RefuseHostReads


class PaddedLoss(nn.Module):
    """From the graphs' ids [G], so that gathering the batch is replayed too."""

    def __init__(
        self, model: Model, task: Task, store: Store, shape: Shape, compiles: bool
    ) -> None:
        super().__init__()
        self.model, self.task, self.store = model, task, store
        self.shape, self.compiles = shape, compiles

    def forward(self, ids: Tensor) -> Tensor:
        batch, real_rows = padded_batch(self.store, ids, self.shape)
        with ops.plainly(real_rows, self.compiles):
            return self.model.loss(batch, self.task)


class FixedSteps:
    """A batch or a model that does not fit is left to the ordinary step."""

    def __init__(
        self, model: Model, task: Task, store: Store, graphs: int, *, compiles: bool, replays: bool
    ) -> None:
        self.model, self.task, self.store = model, task, store
        self.compiles, self.replays = compiles, replays
        self.device = next(model.parameters()).device
        self.shapes = shapes_for(store, graphs)
        self._steps: dict[Shape, Callable[[Tensor], Tensor]] = {}
        self._pool = None
        if store.tensors["edge/sender"].device != self.device:
            self._give_up("the data is too large to stay on the GPU")
        elif type(task) is not Task or task.target.level == "link":
            self._give_up("this kind of target is not padded")

    def _give_up(self, reason: str) -> None:
        console.print(f"Neither compiling nor replaying the steps: {reason}.")
        self.shapes = []

    def forget(self) -> None:
        """When the parameters have changed. What was compiled stays."""
        self._steps, self._pool = {}, None

    def loss(self, ids: Tensor) -> Tensor | None:
        sizes = (int(counts[ids].sum()) for counts in (self.store.num_nodes, self.store.num_edges))
        actual = len(ids), *sizes
        shape = next((shape for shape in self.shapes if shape.fits(*actual)), None)
        if shape is None:
            return None
        ids, kind = ids.to(self.device, non_blocking=True), self.device.type
        is_mixed, dtype = torch.is_autocast_enabled(kind), torch.get_autocast_dtype(kind)
        with torch.autocast(kind, dtype, is_mixed, cache_enabled=False):  # a replay casts anew
            if shape not in self._steps:
                with self._without_trace():
                    self._prepare(shape, ids)
            return self._steps[shape](ids) if shape in self._steps else None

    def _prepare(self, shape: Shape, ids: Tensor) -> None:
        step = PaddedLoss(self.model, self.task, self.store, shape, compiles=False)
        try:
            with RefuseHostReads():
                step(ids)
            step.compiles = self.compiles
            step(ids)
        except ops.NeedsOwnShapeError as error:
            return self._give_up(f"this model needs {error}")
        except (TorchDynamoException, FailOnRecompileLimitHit) as error:  # or no C++ compiler
            return self._give_up(f"torch.compile failed ({str(error).strip().splitlines()[0]})")
        if self.replays:
            gc.collect()  # an old CUDA graph that is freed during a capture would break it
            self._pool = self._pool or torch.cuda.graph_pool_handle()  # type: ignore[assignment]
            torch.cuda.make_graphed_callables(
                step, (ids.clone(),), allow_unused_input=True, pool=self._pool
            )
        self._steps[shape] = step
        return None

    @contextmanager
    def _without_trace(self) -> Iterator[None]:
        """Rehearsals must move neither the norms' statistics nor the random numbers."""
        saved = [(buffer, buffer.clone()) for buffer in self.model.buffers()]
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            yield
        for buffer, value in saved:
            buffer.copy_(value)
