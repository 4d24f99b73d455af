"""Graphs from a user's tables of nodes, edges, graphs and links, which have the user's own ids.

What is wrong with a row goes into its table's `faults`: training stops there, and predicting
goes on.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from longhop.data.graphs import Array, Graphs, Rows, places
from longhop.data.ids import Ids, first_of_each, ids_in_order
from longhop.data.tables import Dialect, Table, name_key, read_table
from longhop.errors import UserError, typed

LEVELS = "node", "edge", "graph", "link"
ROLES = {
    "node": ("node_id", "node", "id", "vertex", "name"),
    "graph": ("graph_id", "graph"),
    # The names of an edge's two ends come in pairs.
    "source": ("source", "source_id", "src", "from", "sender", "node1", "node_1", "head", "u"),
    "target": ("target", "target_id", "dst", "to", "receiver", "node2", "node_2", "tail", "v"),
}

_SUMS = {"total", "totals", "sum", "grandtotal"}


def tables_in(folder: Path) -> dict[str, Path]:
    """The files called nodes, edges, graphs and links, whatever their extensions."""
    paths: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if (level := path.name.lower().partition(".")[0].removesuffix("s")) in LEVELS:
            if level in paths:
                raise UserError(f"{folder} has both {paths[level].name} and {path.name}.")
            paths[level] = path
    return paths


class GraphTables:
    """Without a table of nodes or of graphs, they are those that the other tables name.

    `names` give the columns of the `ROLES`. With `insist` they must be there.
    """

    def __init__(
        self,
        paths: Mapping[str, Path],
        dialect: Dialect,
        names: Mapping[str, object],
        expected: Collection[object] = (),
        *,
        insist: bool = True,
    ) -> None:
        if "edge" not in paths:
            raise UserError("there is no table of edges.")
        expected = [*expected, *names.values(), *(n for role in ROLES.values() for n in role)]
        self.tables = {level: read_table(path, dialect, expected) for level, path in paths.items()}
        self._names, self._insist = names, insist
        self.keys = {level: self._key_columns(level) for level in self.tables}
        self._has_graphs = "graph" in self.keys.get("node", self.keys["edge"])
        if not self._has_graphs and any("graph" in keys for keys in self.keys.values()):
            self._column("node" if "node" in self.tables else "edge", "graph", needed=True)
        if "node" not in self.tables:
            self._list_nodes()
        if "graph" not in self.tables:
            self._list_graphs()
        self.owner: dict[str, Array] = {}  # each row's row in the table of graphs, or −1
        self.ends: dict[str, Array] = {}  # [2, R], rows in the table of nodes, or −1
        self._join()

    def _key_columns(self, level: str) -> dict[str, int]:
        needed = {"node": ["node"], "graph": ["graph"]}.get(level, ["source", "target"])
        found = {r: self._column(level, r, needed=r in needed) for r in [*needed, "graph"]}
        return {role: column for role, column in found.items() if column is not None}

    def _column(self, level: str, role: str, *, needed: bool) -> int | None:
        table, key, name = self.tables[level], f"dataset.columns.{role}", self._names.get(role)
        usual = [*ROLES[role], *(["id", "name"] if level == "graph" else [])]
        if role in ("source", "target") and (name is None or table.find(name) is None):
            usual = self._paired_name(table, role) or usual
        found = table.first_of([str(name), *usual] if name is not None else usual)
        if name is not None and self._insist and level != "graph":
            found = table.column(name, key) if needed or level == "node" else table.find(name)
        if found is None and needed:
            raise UserError(
                f"{table.title} needs a column called {name or usual[0]}, and has "
                f"{table.describe()}. Add a header, or name it as in {typed(key, table.name(0))}"
            )
        return found

    def _paired_name(self, table: Table, role: str) -> list[str]:
        """Beside `src` and `dst`, a column called `source` says where a fact is from."""
        pairs = zip(ROLES["source"], ROLES["target"], strict=True)
        found = [pair for pair in pairs if None not in map(table.find, pair)]
        if len(found) > 1:
            raise UserError(
                f"the ends in {table.title} could be {' and '.join(found[0])}, or "
                f"{' and '.join(found[1])}. Set dataset.columns.source and dataset.columns.target."
            )
        return [pair[role == "target"] for pair in found]

    def _list_nodes(self) -> None:
        paired = [level for level in ("edge", "link") if level in self.tables]
        for level in paired if self._has_graphs else ():
            self._column(level, "graph", needed=True)
        ends = [(self.tables[n], self.keys[n][end]) for n in paired for end in ("source", "target")]
        codes, ids = ids_in_order(ends, "List the nodes in a table of their own.")
        columns = {"node": ids[codes]}
        if self._has_graphs:
            graphs = [(self.tables[n], self.keys[n]["graph"]) for n in paired for _ in range(2)]
            graph_codes, graph_ids = ids_in_order(graphs, "")
            columns = {"graph": graph_ids[graph_codes]} | columns
            codes = np.where(np.minimum(codes, graph_codes) < 0, -1, graph_codes * len(ids) + codes)
        rows = first_of_each(codes)
        self.tables["node"] = Table.of("the nodes", {k: v[rows] for k, v in columns.items()})
        self.keys["node"] = {role: column for column, role in enumerate(columns)}

    def _list_graphs(self) -> None:
        ids = np.array(["0"])
        if self._has_graphs:
            column = self.tables["node"], self.keys["node"]["graph"]
            ids = ids_in_order([column], "List the graphs in a table of their own.")[1]
        self.tables["graph"] = Table.of("the graphs", {"graph": ids})
        self.keys["graph"] = {"graph": 0}

    def _join(self) -> None:
        graphs, nodes = self.tables["graph"], self.tables["node"]
        graph_ids = Ids(graphs, self.keys["graph"]["graph"])
        graph_row = graph_ids.rows_of(graph_ids.codes)

        def owners(level: str) -> Array:
            if "graph" not in self.keys[level]:
                return np.zeros(len(self.tables[level]), int)
            return graph_row(graph_ids.find(self.tables[level], self.keys[level]["graph"]))

        node_ids, owner = Ids(nodes, self.keys["node"]["node"]), owners("node")

        def within(graph: Array, codes: Array) -> Array:
            return np.where(np.minimum(graph, codes) < 0, -1, graph * len(nodes) + codes)

        node_row = node_ids.rows_of(within(owner, node_ids.codes))
        is_first = node_row(within(owner, node_ids.codes)) == np.arange(len(nodes))
        self.owner["node"], self._repeated = owner, ~is_first
        has_nodes = np.bincount(owner[is_first], minlength=len(graphs)) > 0
        graphs.blame(~has_nodes, graph_ids.column, f"has no nodes in {nodes.title}")
        self.owner["graph"] = np.where(has_nodes, np.arange(len(graphs)), -1)
        for level in (level for level in ("edge", "link") if level in self.tables):
            table, keys = self.tables[level], self.keys[level]
            codes = [node_ids.find(table, keys[end]) for end in ("source", "target")]
            graph = owners(level)
            if self._has_graphs and "graph" not in keys:
                if len(node_ids) < is_first.sum():  # the same ids in several graphs
                    self._column(level, "graph", needed=True)
                of_id = np.full(len(node_ids) + 1, -1)
                of_id[node_ids.codes[is_first]] = owner[is_first]
                graph = np.maximum(of_id[codes[0]], of_id[codes[1]])
            self.owner[level] = graph
            self.ends[level] = np.stack([node_row(within(graph, each)) for each in codes])
            for end, rows in zip(("source", "target"), self.ends[level], strict=True):
                table.blame(rows < 0, keys[end], "is not a node of this row's graph")
        last = len(nodes) - 1
        is_joined = any((ends == last).any() for ends in self.ends.values())
        if name_key(nodes.cells[last, 0]) in _SUMS and not is_joined:
            nodes.faults.pop(last, None)  # this says more than that it lacks an id
            nodes.blame(np.arange(len(nodes)) == last, 0, "starts a row of totals; delete it")

    def use_edges_as_links(self) -> None:
        for by_level in self.tables, self.keys, self.owner, self.ends:
            by_level["link"] = by_level["edge"]  # type: ignore[assignment]

    def rows(self, level: str) -> Array:
        """The table's rows that join the graphs, in the graphs' order."""
        owner = self.owner[level]
        usable = (owner >= 0) & ~self._repeated if level == "node" else owner >= 0
        if level in self.ends:
            usable &= (self.ends[level] >= 0).all(axis=0)
        rows = np.flatnonzero(usable)
        return rows[owner[rows].argsort(kind="stable")]

    def graphs(
        self, features: Mapping[str, tuple[Array | None, Array | None]], *, undirected: bool
    ) -> Graphs:
        """`features` are the categories and values of each table's rows, by level."""
        kept, size = self.rows("graph"), len(self.tables["graph"])
        made: dict[str, Rows] = {}
        place = np.zeros(len(self.tables["node"]), int)
        for level in (level for level in ("node", "edge", "link") if level in features):
            rows = self.rows(level)
            counts = np.bincount(self.owner[level][rows], minlength=size)[kept]
            if level == "node":
                place[rows] = places(counts)
            ends = None if level == "node" else place[self.ends[level][:, rows]]
            made[level] = Rows(
                counts, ends, *(x if x is None else x[rows] for x in features[level])
            )
        graphs = Graphs(made["node"], made["edge"], made.get("link"))
        return graphs.undirected() if undirected else graphs

    def raise_faults(self) -> None:
        for level in "graph", "node", "edge", "link":
            if level in self.tables:
                self.tables[level].raise_faults()
