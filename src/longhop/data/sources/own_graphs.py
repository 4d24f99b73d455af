"""From a user's graphs and labels to a store, with splits that leak nothing."""

from dataclasses import dataclass, replace

import numpy as np

from longhop.data import splitting
from longhop.data.flattening import flatten
from longhop.data.graphs import Array, Graphs, among
from longhop.data.labels import Labels
from longhop.data.packing import make_store
from longhop.data.schema import Level, Schema
from longhop.data.sources.own_data import OwnData, splits_report
from longhop.data.store import Store
from longhop.errors import UserError


@dataclass(frozen=True, kw_only=True)
class OwnGraphs(OwnData):
    """Many graphs are split by graph, and a single one by its nodes or links."""

    level: Level | None = None  # of the target
    directed: bool = False

    def store(
        self,
        graphs: Graphs,
        labels: Labels,
        declared: Schema,
        given: list[Array],
        notes: list[str],
        *,
        hides_links: bool = True,
        row_numbers: Array | None = None,
    ) -> Store:
        """`given` and `row_numbers` are of what is split. Without `hides_links` edges all stay."""
        level, single = labels.target.level, len(graphs) == 1
        if single and level == "graph" and labels.target.size:
            raise UserError("a graph target needs more than one graph.")
        known = labels.known | (labels.target.size == 0)
        if single:
            usable, strata, groups = known, labels.strata, np.arange(len(known))
        else:
            usable = np.bincount(graphs.rows(level).owner, known, len(graphs)) > 0
            groups = np.arange(len(graphs))
            strata = labels.strata if level == "graph" else np.zeros_like(groups)
        if single and level == "link":
            keys, reverses = graphs.pair_keys(graphs.rows(level))
            groups = keys if self.directed else np.minimum(keys, reverses)
        folds = self.roles(usable, groups, strata, given, notes)
        key = "row" if row_numbers is not None else level if single else "graph"
        numbers = np.arange(len(usable)) if row_numbers is None else row_numbers
        report = splits_report(folds, key, numbers)
        if single and level == "link":
            if (twice := splitting.in_several_splits(groups, folds[0])).any():
                raise UserError(f"the link of {key} {numbers[twice][0]} is in two splits.")
            graphs = self._without_held_out(graphs, folds, notes) if hides_links else graphs
        elif level == "link" and hides_links:
            self._refuse_visible_links(graphs, labels)
        if labels.target.kind == "existence" and not self.directed:
            links, origin = graphs.both_ways(graphs.rows(level))
            graphs, labels = replace(graphs, links=links), labels._replace(y=labels.y[origin])
            folds = [roles[origin] for roles in folds] if single else folds
        if labels.target.size:
            notes.insert(0, labels.describe())
        target = replace(
            labels.target,
            directed=self.directed and level == "link",
            features=declared.target.features,
        )
        store = make_store(
            flatten([replace(graphs, y=labels.y)]),
            [splitting.as_ids(roles) for roles in folds],
            replace(declared, target=target),
            scale_targets=True,
        )
        return store.with_reports(notes, {"splits.csv": report})

    def _refuse_visible_links(self, graphs: Graphs, labels: Labels) -> None:
        """Of many graphs, a test graph shows its edges, so they must not be the answer."""
        if labels.target.kind not in ("existence", "multilabel") or labels.target.size > 1:
            return
        edges = np.concatenate(graphs.pair_keys(graphs.edges)[: 1 if self.directed else 2])
        is_edge, y = among(graphs.pair_keys(graphs.rows("link"))[0], edges), labels.y[:, 0]
        if 2 * is_edge[y == 1].sum() > (y == 1).sum() and not is_edge[y == 0].any():
            raise UserError(
                "the links to predict are among the edges, which gives the answer away. Leave "
                "them out of the edges. Or, to tell some edges from others, label all of those."
            )

    def _without_held_out(self, graphs: Graphs, folds: list[Array], notes: list[str]) -> Graphs:
        """An edge between the ends of a validation or test link would give its label away."""
        keys, reverses = graphs.pair_keys(graphs.rows("link"))
        held_out = np.logical_or.reduce([roles > 0 for roles in folds])
        pairs = np.concatenate([keys[held_out], *([] if self.directed else [reverses[held_out]])])
        hidden = among(graphs.pair_keys(graphs.edges)[0], pairs)
        if not hidden.any():
            return graphs
        if len(folds) > 1:
            raise UserError(
                "the links to predict are edges, so each fold would need a graph of its own. "
                "Use dataset.split=random, with several values of dataset.split_seed."
            )
        notes.append(f"{hidden.sum():,} directed edges are hidden: they are links of val or test.")
        return replace(graphs, edges=graphs.edges.take(np.flatnonzero(~hidden)))
