"""What an embedding knows of an encoding."""

from typing import ClassVar, Literal

from torch import nn

from longhop.data.encodings import Statistic

Place = Literal["nodes", "edges", "messages"]


class Encoding[S: Statistic](nn.Module):
    """Maps a batch that has `statistic` among its encodings to, by its `place`:

    nodes       [N, width], which stands beside the features' embedding
    edges       [E, width], which is mapped linearly and added to the edges' embedding
    messages    [E, 1], which multiplies each layer's messages
    """

    place: ClassVar[Place] = "nodes"

    def __init__(self, statistic: S, width: int) -> None:
        super().__init__()
        self.statistic, self.width = statistic, width
