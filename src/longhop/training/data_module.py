"""The order of the graphs, and each device's share of them."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from lightning import LightningDataModule
from torch import Tensor

from longhop.data.batch import Batch
from longhop.data.store import Store
from longhop.errors import UserError


class Loader:
    """Graph ids by batch. All ranks cut the same batches, and each takes its share of every one.

    `shuffle` gives the seed of the coming pass. Nothing is repeated to fill a share: a training
    batch too small to share is dropped, and in evaluation the ranks with no share skip it.
    """

    def __init__(
        self,
        ids: Tensor,
        batch_size: int,
        *,
        limit: int | float = 1.0,
        shuffle: Callable[[], list[int]] | None = None,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        if min(batch_size, len(ids)) < world_size:
            raise UserError(
                f"{world_size} devices cannot share batches of {min(batch_size, len(ids))} graphs. "
                "Raise dataset.batch_size, which counts all devices, or use fewer devices."
            )
        self.ids, self.batch_size, self.shuffle = ids, batch_size, shuffle
        self.share = slice(rank, None, world_size)
        full, rest = divmod(len(ids), batch_size)
        allowed = limit if isinstance(limit, int) else math.ceil(limit * (full + (rest > 0)))
        self.length = min(allowed, full + (rest >= (world_size if shuffle else rank + 1)))

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Tensor]:
        ids = self.ids
        if self.shuffle is not None:
            ids = ids[np.random.default_rng(self.shuffle()).permutation(len(ids))]
        for batch in ids.split(self.batch_size)[: self.length]:
            yield batch[self.share]


class GraphData(LightningDataModule):
    """Loaders yield ids; the batch is gathered on its way to the device."""

    def __init__(
        self,
        store: Store,
        batch_size: int,
        limits: dict[str, int | float],
        shuffle: Callable[[], list[int]],
    ) -> None:
        super().__init__()
        self.store, self.batch_size, self.limits, self.shuffle = store, batch_size, limits, shuffle
        self.leaves_training_ids = False  # to a step that gathers its own batch
        self._whole: dict[str, Batch] = {}  # a single graph's batch, by split

    def setup(self, stage: str) -> None:
        assert self.trainer is not None
        device = self.trainer.strategy.root_device
        if device.type == "cuda" and self.store.nbytes < torch.cuda.mem_get_info(device)[0] / 4:
            self.store = self.store.to(device)

    def transfer_batch_to_device(
        self, batch: Tensor, device: torch.device, _: int
    ) -> Batch | Tensor:
        assert self.trainer is not None
        split = "train" if self.trainer.training else "test" if self.trainer.testing else "val"
        if split == "train" and self.leaves_training_ids:
            return batch
        if len(self.store) > 1:
            return self.store.batch(batch, device, split)
        if split not in self._whole:
            self._whole[split] = self.store.batch(batch, device, split)
        return self._whole[split]

    def loader(self, split: str) -> Loader:
        assert self.trainer is not None
        if len(self.store) == 1 and self.trainer.world_size > 1:
            raise UserError(
                "This data set is one graph, which trains as one batch, so devices have nothing "
                "to share. Use one device for each run."
            )
        return Loader(
            self.store.split(split),
            self.batch_size,
            limit=self.limits[split],
            shuffle=self.shuffle if split == "train" else None,
            rank=self.trainer.global_rank,
            world_size=self.trainer.world_size,
        )

    def train_dataloader(self) -> Loader:
        return self.loader("train")

    def val_dataloader(self) -> Loader:
        return self.loader("val")

    def test_dataloader(self) -> Loader:
        return self.loader("test")
