"""Finding out what a backbone does, by running a copy of it on tiny graphs."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor

from longhop.errors import UserError
from longhop.models.backbones.base import Backbone
from longhop.ops import Graph, LineGraph

_NODES = 7
_PATH = [(0, 1), (1, 0), (1, 2), (2, 1)]
_STAR = [pair for leaf in (4, 5, 6) for pair in ((3, leaf), (leaf, 3))]  # of the other nodes


def _graph(edges: list[tuple[int, int]]) -> Graph:
    return Graph.from_edge_index(torch.tensor(edges).T, _NODES)[0]


def _noise(rows: int, width: int) -> Tensor:
    """In float64, which needs no kernel compiled. More rows begin with the same ones."""
    return torch.rand(rows, width, generator=torch.Generator().manual_seed(0)).double() - 0.5


def _changed(h: Tensor, first_row: int) -> Tensor:
    return torch.cat([h[:first_row], 1 - 2 * h[first_row:]])


def _understudy(backbone: Backbone) -> Callable[[Tensor, Graph], Tensor]:
    understudy = copy.deepcopy(backbone).cpu().double().eval()

    def run(h: Tensor, graph: Graph) -> Tensor:
        e = _noise(len(graph.sender), h.shape[1]) if backbone.reads_edges else None
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            return understudy(h, e, graph)[0]

    return run


def _differ(a: Tensor, b: Tensor) -> bool:
    return not torch.allclose(a, b, rtol=1e-9, atol=1e-12)


def takes_filter(backbone: Backbone, width: int) -> bool:
    """Whether the gates of a filtered graph fit its messages, and change its result."""
    run, h, graph = _understudy(backbone), _noise(_NODES, width), _graph(_PATH + _STAR)
    unfiltered = run(h, graph)
    try:
        return _differ(run(h, graph.filtered(h.sigmoid())), unfiltered)
    except RuntimeError:  # shapes that do not match
        return False


def takes_edge_scales(backbone: Backbone, width: int) -> bool:
    run, h, graph = _understudy(backbone), _noise(_NODES, width), _graph(_PATH + _STAR)
    return _differ(run(h, graph.scaled(_noise(len(graph.sender), 1).sigmoid())), run(h, graph))


def needs_edges(backbone: Backbone, width: int) -> bool:
    """Whether it looks at single edges, and not only at degrees and sums over neighbours."""
    line_graph = LineGraph(_graph(_PATH), "always", max_pairs=0)
    try:
        _understudy(backbone)(_noise(line_graph.num_nodes, width), line_graph)
    except UserError:
        return True
    return False


def hears_its_receivers(backbone: Backbone, width: int) -> bool:
    run, h, graph = _understudy(backbone), _noise(_NODES, width), _graph([*_PATH, (2, 3), *_STAR])
    return _differ(run(h, graph)[:3], run(_changed(h, 3), graph)[:3])


def refuse_unless_local(backbone: Backbone, width: int) -> None:
    """It must run, keep the width, and treat each graph as if it were alone."""
    h, name = _noise(_NODES, width), backbone.describe()
    try:
        run = _understudy(backbone)
        out, with_other_mates = run(h, _graph(_PATH)), run(_changed(h, 3), _graph(_PATH + _STAR))
        on_first_sight = _understudy(backbone)(_changed(h, 3), _graph(_PATH + _STAR))
    except Exception as error:  # a foreign layer raises nearly any type
        raise UserError(
            f"{name} cannot run on states of width {width} and an edge_index: {error}"
        ) from error
    if out.shape != h.shape:
        raise UserError(f"{name} gives {out.shape[-1]} channels, but model.width is {width}.")
    if _differ(with_other_mates, on_first_sight):
        raise UserError(f"{name} would keep the first batch's edges. Set cached=false.")
    if _differ(out[:3], with_other_mates[:3]):
        raise UserError(f"{name} would let the graphs of a batch influence one another.")
