"""What every statistic shares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor

from longhop.data.store import Store


@dataclass(frozen=True)
class Statistic(ABC):
    """A function of structure alone. Its fields are part of its key in the cache.

    A_uv is the total weight of the edges u → v, each of which weighs one unless the data says.
    """

    def check(self, store: Store) -> None:  # noqa: B027
        """Refuse a store that is too large. All statistics are checked before any is computed."""

    @abstractmethod
    def compute(self, store: Store) -> dict[str, Tensor]:
        """Tensors for the whole store, named `node/<name>` or `graph/<name>`.

        A name includes the fields, so that two encodings can ask for different sizes.
        """
