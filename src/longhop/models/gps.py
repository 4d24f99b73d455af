"""GraphGPS (Rampášek et al. 2022)."""

from collections.abc import Callable
from functools import partial
from typing import Any

from longhop.data.schema import Schema
from longhop.models.attention import Attention, Transformer
from longhop.models.embedding import NodeEmbedding
from longhop.models.gps_block import GPSBlock
from longhop.models.network import Network


class GPS(Network):
    """A network of `GPSBlock`s. `backbone` or `attention` may be None; see `Stack` for the rest."""

    def __init__(
        self,
        schema: Schema,
        *,
        attention: Callable[[int], Attention] | None = Transformer,
        **options: Any,
    ) -> None:
        super().__init__(schema, NodeEmbedding, partial(GPSBlock, attention=attention), **options)
