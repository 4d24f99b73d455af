"""Made-up data for the benchmarks, which therefore need no files. See configs/dataset/."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import hydra
import numpy as np
from scipy.spatial import Delaunay, KDTree

from longhop.cli.hydra_app import resolved
from longhop.data.packing import pack_single_graph, pack_splits
from longhop.data.sample import Sample
from longhop.data.schema import Target
from longhop.data.sources import Source
from longhop.data.store import Store

_ATOM_CATEGORIES = 119, 5, 12, 12, 10, 6, 6, 2, 2  # as in OGB's molecules
_BOND_CATEGORIES = 5, 6, 2


def compose(choice: str) -> dict:
    """The config of these overrides, which may choose a data set from here."""
    with hydra.initialize_config_module("longhop.configs", version_base="1.3"):
        path = f"hydra.searchpath=['file://{Path(__file__).resolve().parent / 'configs'}']"
        return resolved(hydra.compose("config", [path, *choice.split()]))


@dataclass(frozen=True, kw_only=True)
class Shaped(Source):
    """Graphs of log-normal sizes, with random features and labels.

    sparse      chains with short branches and a few rings, with the features of molecules
    dense       each pair of nodes is joined with probability 0.4
    hubs        each node hangs on one of three hubs
    planar      triangulated points with real features and node classes, like superpixels
    """

    shape: Literal["sparse", "dense", "hubs", "planar"]
    graphs: int  # for training; validation and test have a quarter as many
    nodes: int  # on average
    spread: float  # the standard deviation of the sizes' logarithm
    outputs: int

    def read(self, paths: dict[str, Path]) -> Store:
        rng = np.random.default_rng(0)
        counts = self.graphs, self.graphs // 4, self.graphs // 4
        parts = ([self._draw(rng) for _ in range(count)] for count in counts)
        if self.shape == "planar":
            return pack_splits(parts, Target("node", "multiclass", self.outputs))
        categories = {"node_categories": _ATOM_CATEGORIES, "edge_categories": _BOND_CATEGORIES}
        return pack_splits(parts, Target("graph", "regression", self.outputs), **categories)

    def _draw(self, rng: np.random.Generator) -> Sample:
        factor = min(rng.lognormal(-(self.spread**2) / 2, self.spread), 3)
        size = max(round(self.nodes * factor), 8)
        pairs = np.unique(np.sort(self._pairs(rng, size), axis=0), axis=1)
        structure = {"num_nodes": size, "edge_index": np.concatenate([pairs, pairs[::-1]], axis=1)}
        if self.shape == "planar":
            return Sample(
                **structure,
                node_values=rng.random((size, 14)),
                edge_values=np.tile(rng.random((pairs.shape[1], 2)), (2, 1)),
                y=rng.integers(self.outputs, size=size),
            )
        return Sample(
            **structure,
            node_categories=rng.integers(30, size=(size, 1)) % _ATOM_CATEGORIES,
            edge_categories=np.tile(rng.integers(4, size=(pairs.shape[1], 1)), (2, 1))
            % _BOND_CATEGORIES,
            y=rng.normal(size=self.outputs),
        )

    def _pairs(self, rng: np.random.Generator, size: int) -> np.ndarray:
        node = np.arange(1, size)
        if self.shape == "dense":
            joined = np.triu(rng.random((size, size)) < 0.4, 1) | np.eye(size, k=1, dtype=bool)
            return np.stack(joined.nonzero())
        if self.shape == "hubs":
            return np.stack([node, rng.integers(np.minimum(node, 3))])
        if self.shape == "planar":
            corners = Delaunay(rng.random((size, 2))).simplices
            return np.stack([corners.ravel(), np.roll(corners, 1, axis=1).ravel()])
        parents, rings = np.maximum(node - rng.integers(1, 4, size - 1), 0), node[5::16]
        return np.stack([np.r_[node, rings], np.r_[parents, rings - 5]])


@dataclass(frozen=True, kw_only=True)
class Geometric(Source):
    """Close points of the unit square are joined. Each must tell its half from a noisy position."""

    nodes: int
    degree: float  # on average

    def read(self, paths: dict[str, Path]) -> Store:
        generator = np.random.default_rng(0)
        points, radius = (
            generator.random((self.nodes, 2)),
            (self.degree / np.pi / self.nodes) ** 0.5,
        )
        edges = KDTree(points).query_pairs(radius, output_type="ndarray").T
        sample = Sample(
            num_nodes=self.nodes,
            edge_index=np.concatenate([edges, edges[::-1]], axis=1),
            y=(points[:, 0] > 0.5).astype(int),
            node_values=generator.normal(points),
        )
        splits = zip(("train", "val", "test"), np.array_split(range(self.nodes), 3), strict=True)
        target = Target("node", "multiclass", 2)
        return pack_single_graph(sample, [dict(splits)], target, standardise=True)
