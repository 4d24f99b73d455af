"""The Open Graph Benchmark's graph data sets (Hu et al. 2020, 2021), in ogb's layout."""

import csv
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from longhop.arguments import PositiveInt
from longhop.console import track
from longhop.data import code_graphs
from longhop.data.downloads import RawFile
from longhop.data.flattening import flatten
from longhop.data.graphs import Array, Graphs, Rows
from longhop.data.molecule_sets import declare_molecules, read_set
from longhop.data.packing import declare, make_store
from longhop.data.pickles import read_torch
from longhop.data.schema import Target
from longhop.data.sources.base import OGB_SPLITS, Source
from longhop.data.store import Store
from longhop.errors import UserError, choices

_METRICS = {"rocauc": "auroc", "ap": "ap", "rmse": "rmse", "acc": "accuracy", "F1": "words_f1"}
_ROWS_AT_ONCE = 2**20  # nodes and edges


def describe(name: str) -> dict[str, str]:
    """Its column of ogb's own table. Importing ogb's loaders would be slow."""
    spec = find_spec("ogb")
    assert spec is not None
    with (Path(str(spec.origin)).parent / "graphproppred/master.csv").open() as file:
        rows = {row.pop(""): row for row in csv.DictReader(file)}
    if name not in rows["url"]:
        raise UserError(f"OGB has no graph data set {name}. {choices(name, rows['url'])}")
    return {key: row[name] for key, row in rows.items()}


@dataclass(frozen=True, kw_only=True)
class OGB(Source):
    ogb: str  # such as ogbg-molhiv
    url: str | None = None  # of a mirror

    @property
    def label(self) -> str:
        return self.ogb.replace("-", "_")

    @property
    def metric(self) -> str:
        return _METRICS[describe(self.ogb)["eval metric"]]

    def raw_files(self) -> dict[str, RawFile]:
        info = describe(self.ogb)
        names = ["edge", "num-node-list", "num-edge-list", "graph-label"]
        names += [
            f"{level}-feat" for level in ("node", "edge") if info[f"has_{level}_attr"] == "True"
        ]
        names += ["node_depth", "node_is_attributed"] if self.ogb == "ogbg-code2" else []
        paths = {name: f"raw/{name}.csv.gz" for name in names}
        paths |= {ours: f"split/{info['split']}/{name}.csv.gz" for ours, name in OGB_SPLITS.items()}
        url, folder = self.url or info["url"], info["download_name"]
        return {
            key: RawFile(f"{self.label}/{path}", url, member=f"{folder}/{path}")
            for key, path in paths.items()
        }

    def read(self, paths: dict[str, Path]) -> Store:
        import pandas as pd  # slow to import, and a cached store does without it

        def whole(key: str, **options: Any) -> Array:
            with self.reading(paths, key) as path:
                return pd.read_csv(path, header=None, **options).to_numpy()

        info = describe(self.ogb)
        splits = {name: whole(name, dtype=np.int64)[:, 0] for name in OGB_SPLITS}
        counts = [whole(f"num-{level}-list", dtype=np.int64)[:, 0] for level in ("node", "edge")]
        if self.ogb == "ogbg-code2":
            names = whole("graph-label", dtype=str, keep_default_na=False)[:, 0].tolist()
            y, target = code_graphs.words_target(names, splits["train"])
            sizes = code_graphs.NODE_TYPES, code_graphs.ATTRIBUTES, code_graphs.MAX_DEPTH + 1
            declared = declare(target, node_categories=sizes, edge_categories=(2, 2))
        elif info["data type"] == "mol":
            y, is_real = whole("graph-label", dtype=np.float64), info["task type"] == "regression"
            size = int(info["num tasks"])
            declared = declare_molecules(
                Target("graph", "regression" if is_real else "multilabel", size)
            )
        else:
            y = whole("graph-label", dtype=np.int64)[:, 0]
            declared = declare(Target("graph", "multiclass", int(info["num classes"])))
        if not len(y) == len(counts[0]) == len(counts[1]):
            raise UserError("the labels and the two lists of sizes differ in their lengths")
        arrays = flatten(self._chunks(paths, *counts, is_molecules=info["data type"] == "mol"))
        return make_store(arrays | {"y": y}, [splits], declared, scale_targets=True)

    def _chunks(
        self, paths: dict[str, Path], num_nodes: Array, num_edges: Array, *, is_molecules: bool
    ) -> Iterator[Graphs]:
        import pandas as pd

        readers: dict[str, Any] = {}

        def take(key: str, counts: Array, dtype: type = np.int64) -> Array:
            with self.reading(paths, key) as path:
                if key not in readers:
                    reader = pd.read_csv(path, header=None, dtype=dtype, iterator=True)
                    readers[key] = files.enter_context(reader)
                rows = readers[key].get_chunk(int(counts.sum())).to_numpy()
                if len(rows) != counts.sum():
                    raise UserError("it has too few rows")
                return rows

        # A chunk ends only after a graph with edges, so that none is without them.
        ends = np.flatnonzero(num_edges) + 1
        block = (num_nodes + num_edges).cumsum()[ends - 1] // _ROWS_AT_ONCE
        bounds = [0, *ends[:-1][np.diff(block) > 0].tolist(), len(num_nodes)]
        with ExitStack() as files:
            for start, stop in track(list(pairwise(bounds)), f"Reading {len(num_nodes):,} graphs"):
                n, e = num_nodes[start:stop], num_edges[start:stop]
                nodes = Rows(n, None, take("node-feat", n) if "node-feat" in paths else None)
                pairs = take("edge", e)
                if self.ogb == "ogbg-code2":
                    more = (take(key, n)[:, 0] for key in ("node_depth", "node_is_attributed"))
                    yield code_graphs.syntax_graphs(Graphs(nodes, Rows(e, pairs.T)), *more)
                    continue
                x = take("edge-feat", e, np.int64 if is_molecules else np.float32).repeat(2, axis=0)
                both_ways = np.stack([pairs, pairs[:, ::-1]], axis=1).reshape(-1, 2).T
                features = (x, None) if is_molecules else (None, x)
                yield Graphs(nodes, Rows(2 * e, both_ways, *features))


@dataclass(frozen=True, kw_only=True)
class PCQM4Mv2(Source):
    """Reads the files `table` and `splits`. The official test labels are secret.

    As in GraphGPS, the official validation split is the test, and part of train validates.
    """

    validation_size: PositiveInt

    def read(self, paths: dict[str, Path]) -> Store:
        import pandas as pd  # slow to import, and a cached store does without it

        with self.reading(paths, "splits") as path:
            stored = read_torch(path)
            train = np.random.default_rng(42).permutation(np.asarray(stored["train"]))
            rows = np.concatenate([train, np.asarray(stored["valid"])])
        with self.reading(paths, "table") as path:
            table = pd.read_csv(path).iloc[rows]
            smiles, y = table["smiles"].tolist(), table[["homolumogap"]].to_numpy(np.float32)
        molecules = read_set(smiles)
        part = np.searchsorted([self.validation_size, len(train)], np.arange(len(rows)), "right")
        part, y = (np.delete(each, list(molecules.errors), axis=0) for each in (part, y))
        splits = {
            name: np.flatnonzero(part == i) for i, name in enumerate(["val", "train", "test"])
        }
        declared = declare_molecules(Target("graph", "regression", 1, ("homolumogap",)))
        store = make_store(molecules.arrays | {"y": y}, [splits], declared)
        note = f"Warning: this RDKit cannot read {len(molecules.errors):,} of the molecules."
        return store.with_reports([note] if molecules.errors else [], {})
