"""Which rows attend to which."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from longhop.ops.runs import expand, offsets


@dataclass(frozen=True, eq=False)
class Pattern:
    """The rows in B consecutive blocks. Each block attends to a list of rows of its own graph.

    Its P pairs are numbered by block, then by key, then by query. All tensors are on the host.
    """

    blocks: Tensor  # [G], of each graph
    queries: Tensor  # [B], the number of rows in each block
    keys: Tensor  # [B], the length of each block's list, at least one
    key_rows: Tensor  # the lists
    memo: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def all_pairs(cls, sizes: Tensor) -> Self:
        """Within each graph, which is one block. `sizes` [G] are the graphs' numbers of rows."""
        return cls(torch.ones_like(sizes), sizes, sizes, torch.arange(int(sizes.sum())))

    @classmethod
    def bigbird(cls, sizes: Tensor, block_size: int, random_blocks: int, seed: int) -> Self:
        """A block sees itself, the blocks beside it, its graph's first and last, and some others.

        The first and the last see all. The others are drawn one from each of `random_blocks` equal
        stretches of the rest, and depend on nothing but `seed` and the graph's size.
        """
        counts = (sizes + block_size - 1) // block_size
        graph, own = expand(counts)  # [B]
        last, first_block = counts[graph] - 1, offsets(counts)[graph]
        queries = (sizes[graph] - own * block_size).clamp(max=block_size)
        low, high = (own - 1).clamp(min=1), torch.minimum(own + 1, last - 1)
        window = (high - low + 1)[:, None]
        rest = (last - 1)[:, None] - window
        bounds = rest * torch.arange(random_blocks + 1) // max(random_blocks, 1)
        generator = torch.Generator().manual_seed(seed)
        draws = torch.randint(2**31, (int(counts.max()), random_blocks), generator=generator)
        drawn = 1 + bounds[:, :-1] + draws[own] % bounds.diff().clamp(min=1)
        drawn += (drawn >= low[:, None]) * window
        seen = torch.cat([torch.stack([0 * own, low, own, high, last], dim=1), drawn], dim=1)
        seen = first_block[:, None] + torch.minimum(seen.clamp(min=0), last[:, None])
        block = torch.arange(len(own))
        ends = torch.stack([first_block, first_block + last], dim=1)
        links = [block[:, None] * len(own) + seen, ends * len(own) + block[:, None]]
        link = torch.cat(links, dim=1).unique()
        block, seen = link // len(own), link % len(own)
        keys = torch.zeros_like(queries).index_add_(0, block, queries[seen])
        owner, position = expand(queries[seen])
        return cls(counts, queries, keys, offsets(queries)[seen][owner] + position)


class Segments(NamedTuple):
    """All pairs within each real graph of a padded batch. Its tensors are on the device."""

    offsets: Tensor  # [G + 1], where each graph's rows start
    longest: int  # no graph has more rows
    is_real: Tensor  # [N, 1]
