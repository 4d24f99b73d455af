"""A data set as a few flat tensors, and batches as a few gathers from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from longhop.data.assembly import assemble, structure
from longhop.data.batch import Batch
from longhop.data.schema import Schema
from longhop.errors import UserError
from longhop.files import write_bytes
from longhop.ops import Graph, offsets

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Store:
    """All graphs, concatenated. A tensor's name is `<level>/<field>`.

    The levels `node`, `edge`, `link` and `graph` have a row for each of these, and `batch` gathers
    them. Node and edge ids count from zero within each graph. `kinds/` holds the tables of
    `Features`, and `split/` graph ids, or with several folds `folds/<k>/` does. A single graph is
    in every split, and its `folds/<k>/` hold nodes or links. `report/` holds files for the user.
    """

    tensors: Mapping[str, Tensor]
    schemas: tuple[Schema, ...]  # of each fold, whose training split gives the statistics
    fingerprint: str  # of the graphs, targets and splits; encodings do not change it
    notes: tuple[str, ...] = ()  # on what the source inferred, skipped or noticed
    fold: int = 0

    @property
    def schema(self) -> Schema:
        return self.schemas[self.fold]

    def __len__(self) -> int:
        return len(self.num_nodes)

    @cached_property
    def num_nodes(self) -> Tensor:
        """[G], on the host, so that the shape of a batch is known without asking the device."""
        return self.tensors["graph/num_nodes"].cpu()

    @cached_property
    def num_edges(self) -> Tensor:
        return self.tensors["graph/num_edges"].cpu()

    @cached_property
    def has_isolated_nodes(self) -> bool:
        return not self.tensors["node/in_degree"].logical_or(self.tensors["node/out_degree"]).all()

    @cached_property
    def starts(self) -> dict[str, Tensor]:
        return {level: offsets(self.tensors[f"graph/num_{level}s"]) for level in self._counts}

    @cached_property
    def _counts(self) -> dict[str, Tensor]:
        counts = {"node": self.num_nodes, "edge": self.num_edges}
        links = self.tensors.get("graph/num_links")
        return counts if links is None else counts | {"link": links.cpu()}

    @property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.tensors.values())

    def split(self, name: str) -> Tensor:
        key = f"split/{name}"
        return self.tensors[key if key in self.tensors else f"folds/{self.fold}/{name}"].cpu()

    def sample(self, split: str, count: int) -> Tensor:
        """The same `count` of its graphs at every call."""
        ids = self.split(split)
        return ids[torch.randperm(len(ids), generator=torch.Generator().manual_seed(0))[:count]]

    def scored_rows(self, split: str) -> Tensor | None:
        """The nodes or links of a single graph."""
        return self.tensors.get(f"folds/{self.fold}/{split}") if len(self) == 1 else None

    def labels(self, split: str) -> Tensor:
        level, rows = self.schema.target.level, self.scored_rows(split)
        if rows is None:
            rows = self.split(split) if level == "graph" else self.rows(level, self.split(split))[0]
        return self.tensors[f"{level}/y"][rows]

    def size(self, split: str) -> int:
        """The number of graphs, or of a single graph's nodes or links."""
        rows = self.scored_rows(split)
        return len(self.split(split) if rows is None else rows)

    def edge_weights(self, rows: Tensor | None = None) -> Tensor:
        """Of all edges or of those in `rows`. They are ones unless the data has weights."""
        if (weights := self.tensors.get("edge/weight")) is None:
            weights = torch.ones(1).expand(len(self.tensors["edge/sender"]))
        return weights if rows is None else weights[rows]

    def refuse_graphs_over(self, limit: int, what: str, alternative: str) -> None:
        if (largest := int(self.num_nodes.max())) > limit:
            raise UserError(
                f"{what} takes graphs of up to {limit:,} nodes, and this data set has one of "
                f"{largest:,}. {alternative}"
            )

    def with_fold(self, fold: int) -> Self:
        if fold >= (count := len(self.schemas)):
            has = f"the folds 0 to {count - 1}" if count > 1 else "only one split"
            raise UserError(f"dataset.fold={fold} is not possible: this data set has {has}.")
        return replace(self, fold=fold)

    def to(self, device: torch.device) -> Self:
        moved = replace(self, tensors={k: v.to(device) for k, v in self.tensors.items()})
        on_host = "num_nodes", "num_edges", "_counts", "has_isolated_nodes"
        vars(moved).update({name: getattr(self, name) for name in on_host})
        return moved

    def with_encodings(self, encodings: Mapping[str, Tensor]) -> Self:
        """Add tensors named `node/<name>` or `graph/<name>` to the `encodings` of each batch."""
        named = {name.replace("/", "/encoding/", 1): value for name, value in encodings.items()}
        return replace(self, tensors={**self.tensors, **named})

    def with_reports(self, notes: Iterable[str], files: Mapping[str, bytes]) -> Self:
        tensors = {
            f"report/{name}": torch.frombuffer(bytearray(content), dtype=torch.uint8)
            for name, content in files.items()
        }
        return replace(self, tensors={**self.tensors, **tensors}, notes=tuple(notes))

    def write_reports(self, folder: Path) -> list[Path]:
        names = [name for name in self.tensors if name.startswith("report/")]
        paths = [folder / name.removeprefix("report/") for name in names]
        for name, path in zip(names, paths, strict=True):
            folder.mkdir(parents=True, exist_ok=True)
            write_bytes(path, self.tensors[name].cpu().numpy().tobytes())
        return paths

    def rows(self, level: str, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Where the nodes, edges or links of the graphs `ids` lie, and which of `ids` has each."""
        total = int(self._counts[level][ids].sum())
        starts = self.starts[level]
        ids = ids.to(starts.device, non_blocking=True)
        counts = self.tensors[f"graph/num_{level}s"][ids]
        owner = torch.repeat_interleave(counts, output_size=total)
        shift = (starts[ids] - offsets(counts)[:-1]).index_select(0, owner)
        return torch.arange(total, device=starts.device) + shift, owner

    def batch(self, ids: Tensor, device: torch.device | None = None, split: str = "train") -> Batch:
        """The graphs `ids` [G], gathered where the store is and then moved to `device`.

        Of a single graph, only the nodes or links in `split` are scored.
        """
        node_rows, graph_of_node = self.rows("node", ids)
        edge_rows, graph_of_edge = self.rows("edge", ids)
        graph_rows = ids.to(node_rows.device, non_blocking=True)
        rows = {"node": node_rows, "edge": edge_rows, "graph": graph_rows}
        got = {"graph_of_node": graph_of_node, "graph_of_edge": graph_of_edge}
        scored = self.scored_rows(split)
        if "link" in self._counts:
            rows["link"], got["graph_of_link"] = self.rows("link", ids)
            if scored is not None:
                rows["link"], got["graph_of_link"] = scored, torch.zeros_like(scored)
                if split != "train":  # which must not learn of the other splits' links
                    got["known_links"] = self.tensors["link/ends"]
        elif scored is not None:
            got["scored"] = scored
        got |= self.gather(rows)
        if device is not None:
            got = {name: tensor.to(device, non_blocking=True) for name, tensor in got.items()}
        graph = Graph(*structure(got), sizes=self.num_nodes[ids])
        return assemble(got, graph, self.schema, self.has_isolated_nodes)

    def gather(self, rows: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """These rows of each level's tensors, and the tables of kinds."""
        got = {}
        for name, tensor in self.tensors.items():
            if (level := name.partition("/")[0]) in rows:
                got[name] = tensor.index_select(0, rows[level])
            elif level == "kinds":
                got[name] = tensor
        return got
