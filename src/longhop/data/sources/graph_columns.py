"""Which columns of a user's tables are the targets, and which the features."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from longhop.data import labels
from longhop.data.labels import Labels
from longhop.data.schema import Level
from longhop.data.sources.own_data import Names, TableOptions, as_list
from longhop.data.sources.own_graphs import OwnGraphs
from longhop.errors import UserError, typed

if TYPE_CHECKING:
    from longhop.data.graph_tables import GraphTables
    from longhop.data.table_features import Encoded

_USUAL_TARGETS = "label", "y", "class", "target"


@dataclass(frozen=True, kw_only=True)
class GraphColumns(TableOptions, OwnGraphs):
    features: Names | None = None
    ignore: Names | None = None
    categorical: Names | None = None

    def _free_columns(self, tables: "GraphTables", level: str, ignore: Names | None) -> list[int]:
        """Those that are not ids, the split, a nameless index, or to `ignore`."""
        table = tables.tables[level]
        names = ["split", *as_list(self.split_column), *as_list(ignore)]
        taken = {*tables.keys[level].values(), *map(table.find, names)}
        named = (c for c in range(len(table.names)) if table.name(c) not in ("", "Unnamed: 0"))
        return [column for column in named if column not in taken]

    def _targets(self, tables: "GraphTables", single: bool) -> tuple[str, list[int]]:
        """The table that has the targets, and their columns."""
        from longhop.data.tables.table import missing_column

        order = "link", "graph", "node", "edge"
        wanted = {"link": ("link", "edge"), None: order}.get(self.level, (self.level,))
        levels = [level for level in order if level in tables.tables and level in wanted]
        levels = [level for level in levels if level != "edge" or "link" not in levels]
        names = as_list(self.targets)
        ignore = None if names else self.ignore  # which may mean a namesake in another table
        free = {level: self._free_columns(tables, level, ignore) for level in levels}
        found = {
            level: [
                column
                for column in map(tables.tables[level].find, names or _USUAL_TARGETS)
                if column is not None and column in free[level]
            ]
            for level in levels
        }
        if (
            self.targets is None
            and free.get("graph")
            and not found["graph"]
            and self.level != "node"
        ):
            found["graph"] = free["graph"] if len(free["graph"]) == 1 else []
        if (
            not names
            and levels[0] in ("link", "edge")
            and (self.targets == [] or not found[levels[0]])
        ):
            if self.targets is None and levels[0] == "link" and free["link"]:
                found = {}  # its columns may be targets, or remarks
            elif levels[0] == "edge" and not single:
                raise UserError("many graphs need a table of the links to predict, dataset.links.")
            else:
                return levels[0], []
        if self.targets == []:
            return "node" if single else "graph", []
        complete = [level for level in found if len(found[level]) == max(len(names), 1)]
        if len(complete) == 1:
            return complete[0], found[complete[0]]
        if complete:
            raise UserError(
                f"both the {complete[0]}s and the {complete[1]}s have a column for the target. "
                "Set dataset.level to graph, node or link."
            )
        listed = [tables.tables[level] for level in levels]
        for name in names:
            if all(table.find(name) is None for table in listed):
                raise missing_column(listed, name, "dataset.targets", listed=True)
        options = [tables.tables[level].name(c) for level in levels for c in free[level]]
        raise UserError(
            "name the targets, which are columns of one table and not its ids, as in "
            f"{typed('dataset.targets', options[:1] or ['NAME'])}. To predict whether nodes are "
            "linked, set dataset.level=link 'dataset.targets=[]'. "
            + "; ".join(f"{table.title} has {table.describe()}" for table in listed)
        )

    def _table_labels(self, tables: "GraphTables", level: Level, targets: list[int]) -> Labels:
        rows = tables.rows(level)
        if level == "link" and not targets:
            return labels.existence(len(rows))
        found = labels.from_table(tables.tables[level], targets, level, self.task)
        if level == "link" and found.target.kind == "multilabel" and (found.y == 1).all():
            return labels.existence(len(rows))
        return found._replace(y=found.y[rows])

    def _encode(
        self, tables: "GraphTables", found: Labels, targets: list[int]
    ) -> dict[str, "Encoded"]:
        from longhop.data.table_features import Feature, learn, without_copies
        from longhop.data.tables.table import missing_column

        level, everything = found.target.level, list(tables.tables.values())
        for key in "features", "ignore", "categorical":
            for name in as_list(getattr(self, key)):
                if all(table.find(name) is None for table in everything):
                    raise missing_column(everything, name, f"dataset.{key}", listed=True)
        target_names = [tables.tables[level].name(column) for column in targets]

        def features(of: str) -> list[Feature]:
            table, free = tables.tables[of], self._free_columns(tables, of, self.ignore)
            # A copy of the links may serve as the edges, with the links' labels in it.
            is_labelled = of == level or (of, level) == ("edge", "link")
            hidden = set(map(table.find, target_names if is_labelled else ()))
            chosen = set(map(table.find, as_list(self.features)))
            takes_all = self.features is None and of != "graph"
            columns = [c for c in free if c not in hidden and (takes_all or c in chosen)]
            for column in columns:
                table.find(table.names[column])  # refuses two of one name
            listed = [Feature(table, column) for column in columns]
            if level != "graph" or not takes_all:
                return listed
            answers = [Feature(tables.tables[level], c, tables.owner[of]) for c in targets]
            return without_copies(listed, answers)

        of_graphs = [f._replace(rows=tables.owner["node"]) for f in features("graph")]
        by_level = {"node": features("node") + of_graphs, "edge": features("edge")}
        if level == "link":  # the pairs that are drawn as unlinked would have no features
            by_level["link"] = [] if found.target.kind == "existence" else features("link")
        categorical = {
            table.name(column)
            for table in everything
            for column in map(table.find, as_list(self.categorical))
            if column is not None
        }
        chosen = self.features is not None
        return {name: learn(each, categorical, chosen=chosen) for name, each in by_level.items()}
