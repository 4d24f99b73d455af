"""dataset=graphs and dataset=pyg."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.graphs import edge_rows, graphs_of, multigraphs, node_rows, samples_of
from support.own_files import Payload, data_list, graph_tables, single_graph_tables, write_tables
from torch_geometric.data import Data, HeteroData, InMemoryDataset
from torch_geometric.datasets import Planetoid

from longhop.data.graphs import Graphs
from longhop.data.store import SPLITS
from longhop.errors import UserError


@pytest.fixture
def load(workspace, tmp_path):
    def load(data, settings="", without=()):
        shutil.rmtree(path := tmp_path / "mine", ignore_errors=True)
        if isinstance(data, dict):
            write_tables(path, {name: table for name, table in data.items() if name not in without})
        else:
            torch.save(data, path := tmp_path / "mine.pt")
        return workspace.experiment(f"dataset=graphs dataset.path={path} {settings}").load_store()

    return load


def whole(store, split="train"):
    return store.batch(torch.arange(len(store)), split=split)


def test_tables_in_any_order_give_their_graphs(load):
    tables = {name: t.sample(frac=1, random_state=0) for name, t in graph_tables().items()}
    store = load(tables, without=["links"])
    colours = store.schema.nodes.labels[0]
    for number, (name, energy) in enumerate(tables["graphs"].to_numpy()):
        batch = store.batch(torch.tensor([number]))
        nodes, edges = (tables[key][tables[key].graph == name] for key in ("nodes", "edges"))
        place = {node: i for i, node in enumerate(nodes.node)}
        listed = [(place[u], place[v], length) for _, u, v, length in edges.to_numpy()]
        assert np.allclose(edge_rows(batch), sorted(listed + [(v, u, x) for u, v, x in listed]))
        assert np.allclose(node_rows(batch), np.c_[nodes.colour.map(colours.index), nodes.mass])
        assert batch.y.item() == energy


@given(st.lists(multigraphs(), min_size=1, max_size=4))
def test_reverses_and_loops_are_added_where_they_lack(cases):
    graphs = Graphs.of(samples_of(cases, features="none"), "graph")
    for edges, expected in (
        (graphs.undirected().edges, lambda n, e: e + [(v, u) for u, v in e if (v, u) not in e]),
        (
            graphs.with_self_loops().edges,
            lambda n, e: [(u, v) for u, v in e if u != v] + [(u, u) for u in range(n)],
        ),
    ):
        for number, (size, edge_index) in enumerate(cases):
            found = map(tuple, edges.ends[:, edges.owner == number].T.tolist())
            assert sorted(found) == sorted(expected(size, list(map(tuple, edge_index.T.tolist()))))


def test_messy_tables_give_the_clean_ones_store(load):
    tables = graph_tables()
    del tables["links"]
    messy = {
        name: table.rename(columns={"graph": "Graph ID", "source": "FROM ", "node": "id"})
        for name, table in tables.items()
    }
    messy["edges"]["target"] = " " + messy["edges"]["target"].str.upper()
    messy["nodes"].loc[:9, "colour"] = messy["nodes"].colour.str.title()
    assert load(messy).fingerprint == load(tables).fingerprint


def test_ids_are_text(load):
    ids = ["NA", "007", "7", "a", "A", *map(str, range(10, 25))]
    tables = {"nodes": pd.DataFrame({"id": ids, "label": np.arange(20) / 7})}
    tables["edges"] = pd.DataFrame({"u": ["NA", "7", "A", "10.0"], "v": ["007", "a", "a", "11"]})
    assert edge_rows(whole(load(tables, "dataset.directed=true"))) == [
        [0, 1],
        [2, 3],
        [4, 3],
        [5, 6],
    ]


def test_edges_alone_name_the_nodes_and_the_graphs(load):
    store = load(graph_tables(), "dataset.targets=length", without=["nodes", "graphs", "links"])
    assert (store.num_nodes.tolist(), store.schema.target.level) == ([5] * 20, "link")
    assert not store.schema.edges
    assert not store.schema.target.features
    assert store.num_edges.tolist() == [12] * 20


def test_the_ends_are_named_in_pairs_and_a_thousand_is_not_one(load):
    edges = pd.DataFrame(
        {"source": ["STRING", "BioGRID"] * 10, "node1": ["1,000", *range(1, 20)], "node2": 0}
    )
    store = load({"edges": edges}, "dataset.level=link")
    assert (store.num_nodes.tolist(), store.schema.edges.names) == ([21], ("source",))


def test_many_graphs_may_have_their_split_in_the_nodes_table(load):
    tables = graph_tables()
    tables["nodes"]["split"] = np.repeat(["test", "val", "train", "train"], 25)
    assert load(tables, "dataset.targets=mass").split("test").tolist() == [0, 1, 2, 3, 4]
    tables["nodes"].loc[1, "split"] = "train"
    with pytest.raises(UserError, match=r"row 3 of nodes\.csv, 'train' .* split by graph"):
        load(tables, "dataset.targets=mass")


def test_edges_are_never_their_own_answer(load):
    tables = graph_tables()
    with pytest.raises(UserError, match="gives the answer away"):
        load(tables | {"links": tables["edges"].drop(columns="length")})
    store = load({"edges": single_graph_tables()["edges"].assign(label=1)})
    assert (store.schema.target.kind, store.num_edges) == ("existence", store.size("train"))


def test_a_missing_number_is_the_training_mean_and_names_are_no_feature(load):
    tables = graph_tables()
    tables["nodes"].loc[0, "mass"], tables["nodes"]["tag"] = None, [f"t{i}" for i in range(100)]
    store = load(tables, without=["links"])
    train = tables["nodes"].mass.to_numpy().reshape(20, 5)[store.split("train")]
    assert whole(store).nodes.values[0, 0] == pytest.approx(np.nanmean(train))
    assert store.schema.nodes.names == ("colour", "mass")
    assert any("'tag' is left out" in note for note in store.notes)


def test_features_can_be_chosen(load):
    tables = graph_tables()
    tables["graphs"]["solvent"] = [1, 2] * 10
    choice = "dataset.targets=energy dataset.features=[mass,solvent] dataset.categorical=solvent"
    store = load(tables, choice)
    assert (store.schema.nodes.names, store.schema.edges.names) == (("solvent", "mass"), ())
    assert node_rows(whole(store))[:, 0].tolist() == ([1] * 5 + [2] * 5) * 10
    assert load(tables, "dataset.targets=energy dataset.ignore=mass").schema.nodes.names == (
        "colour",
    )


def test_a_single_graph_is_split_by_its_labelled_nodes(load):
    tables = single_graph_tables()
    tables["nodes"].loc[:9, "colour"] = None
    store = load(tables, "dataset.targets=colour")
    assert sorted(torch.cat([store.scored_rows(split) for split in SPLITS]).tolist()) == list(
        range(10, 40)
    )
    assert store.schema.nodes.names == ("mass",)


@pytest.mark.parametrize("labelled", [False, True])
def test_links_to_be_scored_are_not_among_a_single_graphs_edges(load, labelled):
    tables = single_graph_tables()
    edges = tables["edges"]
    tables["links"] = pd.concat(
        [edges, edges.rename(columns={"source": "target", "target": "source"})]
    )
    store = (
        load(tables, "dataset.targets=length")
        if labelled
        else load(tables, "dataset.level=link dataset.targets=[]", ["links"])
    )
    batches = {split: whole(store, split) for split in SPLITS}
    pairs = {
        split: set(zip(*(x.tolist() for x in b.links[:2]), strict=True))
        for split, b in batches.items()
    }
    assert {(int(u), int(v)) for u, v, *_ in edge_rows(batches["test"])} == pairs["train"]
    assert sum(map(len, pairs.values())) == len(set.union(*pairs.values())) == 2 * len(edges)
    assert all((v, u) in own for own in pairs.values() for u, v in own)
    assert batches["train"].links.known is None
    assert bool(store.schema.edges) != labelled


@pytest.mark.parametrize(
    ("table", "row", "column", "value", "message"),
    [
        (
            "edges",
            3,
            "target",
            "n9",
            "row 5 of edges.csv, 'n9' in the column 'target' is not listed",
        ),
        ("edges", 3, "graph", None, "row 5 of edges.csv, the empty cell in the column 'graph'"),
        ("nodes", 1, "node", "n0", "row 3 of nodes.csv, 'n0' in the column 'node' is listed twice"),
        (
            "nodes",
            7,
            "mass",
            "heavy",
            "row 9 of nodes.csv, 'heavy' in the column 'mass' is not a number",
        ),
        ("graphs", 20, "graph", "extra", "row 22 of graphs.csv, 'extra' .* has no nodes"),
    ],
)
def test_a_bad_cell_is_named(load, table, row, column, value, message):
    tables = graph_tables()
    tables[table] = tables[table].astype(object)
    tables[table].loc[row, column] = value
    with pytest.raises(UserError, match=message):
        load(tables, without=["links"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "name the targets"),
        ("dataset.targets=color", r"Did you mean 'dataset.targets=\[colour\]'"),
        ("dataset.targets=mass dataset.ignore=size", "no column 'size'"),
        ("dataset.targets=mass dataset.columns.source=origin", "no column 'origin'"),
        ("dataset.level=link dataset.targets=[] dataset.split=kfold", "a graph of its own"),
    ],
)
def test_a_bad_setting_is_named(load, settings, message):
    with pytest.raises(UserError, match=message):
        load(single_graph_tables(), settings, without=["links"])


def test_saved_data_keep_their_features_and_labels(load):
    data = data_list()
    store = load(data)
    assert (store.schema.nodes.categories, store.schema.target.size) == ((3, 3), 3)
    for number, graph in enumerate(data):
        batch = store.batch(torch.tensor([number]))
        assert torch.equal(node_rows(batch), graph.x.double())
        assert edge_rows(batch) == sorted(
            torch.column_stack([graph.edge_index.T, graph.edge_attr]).tolist()
        )
        assert batch.y == graph.y


@pytest.mark.parametrize(
    ("labels", "level", "kind"),
    [
        (lambda n: {"y": torch.rand(1, 2)}, "graph", "regression"),
        (lambda n: {"y": torch.tensor([[n % 2, torch.nan]])}, "graph", "multilabel"),
        (lambda n: {"y": torch.arange(n) - 1}, "node", "multiclass"),
        (lambda n: {"edge_label_index": torch.tensor([[0], [2]])}, "link", "existence"),
        (
            lambda n: {"edge_label_index": torch.tensor([[0], [2]]), "edge_label": torch.rand(1)},
            "link",
            "regression",
        ),
    ],
)
def test_the_target_of_saved_data_is_inferred(load, labels, level, kind):
    data = [Data(x=g.x, edge_index=g.edge_index[:, :1], **labels(g.num_nodes)) for g in data_list()]
    target = load(data).schema.target
    assert (target.level, target.kind) == (level, kind)


def test_the_first_graph_does_not_decide_the_types(load):
    data = [Data(g.x + 0.5, g.edge_index, y=g.y + 0.25) for g in data_list()]
    data[0].x, data[0].y = data[0].x.long(), torch.tensor([0])
    schema = load(data).schema
    assert (schema.nodes.categories, schema.target.kind) == ((), "regression")


def test_a_class_keeps_its_number(load):
    store = load([Data(g.x, g.edge_index, y=2 * g.y + 1) for g in data_list()])
    assert (store.tensors["graph/y"][:3].tolist(), store.schema.target.size) == ([1, 3, 5], 6)


def test_masks_that_overlap_can_be_set_aside(load):
    masks = dict.fromkeys(["train_mask", "test_mask"], torch.ones(20, dtype=torch.bool))
    graph = Data(edge_index=torch.tensor([[0], [1]]), y=torch.rand(20), num_nodes=20, **masks)
    with pytest.raises(UserError, match="test_mask overlaps"):
        load(graph)
    assert load(graph, "dataset.split=random").size("train") == 16


class IgnoresItsSplit(InMemoryDataset):
    """As PyG's CSL does."""

    def __init__(self, split="train"):
        super().__init__()
        self.data, self.slices = self.collate(data_list())


def test_a_class_that_gives_the_same_graphs_for_each_split_is_split_at_random(workspace):
    choice = f"dataset=pyg dataset.source._target_={__name__}.IgnoresItsSplit"
    store = workspace.experiment(choice).load_store()
    assert [store.size(split) for split in SPLITS] == [16, 2, 2]


def test_saved_data_cannot_run_code(load, tmp_path):
    with pytest.raises(UserError, match="mkdir"):
        load([Data(x=Payload(tmp_path / "ran"))])
    assert not (tmp_path / "ran").exists()
    with pytest.raises(UserError, match="HeteroData"):
        load([HeteroData()])


PYG = "dataset=pyg dataset.source._target_=torch_geometric.datasets"
CORA = f"{PYG}.Planetoid +dataset.source.name=Cora"


def test_a_pyg_class_keeps_its_masks(workspace, tmp_path):
    root = shutil.copytree(workspace.data_dir / "Planetoid", tmp_path / "root")
    choice = f"{CORA} +dataset.source.split=geom-gcn dataset.root={root} dataset.fold=3"
    store, data = workspace.experiment(choice).load_store(), Planetoid(root, "Cora", "geom-gcn")[0]
    assert torch.equal(store.scored_rows("val"), data.val_mask[:, 3].nonzero()[:, 0])
    assert torch.equal(whole(store).nodes.values, data.x)


def test_a_pyg_class_keeps_its_official_splits(workspace, tmp_path):
    root = shutil.copytree(workspace.data_dir / "ZINC", tmp_path / "root")
    choice = f"{PYG}.ZINC"
    store = workspace.experiment(
        f"{choice} +dataset.source.subset=true dataset.root={root}"
    ).load_store()
    ours = workspace.experiment("dataset=zinc").load_store()
    for split in SPLITS:
        assert torch.equal(store.labels(split).float(), ours.labels(split))
        assert list(map(edge_rows, graphs_of(store, split))) == list(
            map(edge_rows, graphs_of(ours, split))
        )


def test_a_pyg_class_may_neither_run_a_files_code_nor_delete_raw_files(workspace, tmp_path):
    root = shutil.copytree(workspace.data_dir / "Planetoid", tmp_path / "root")
    (root / "Cora/raw/ind.cora.x").write_bytes(pickle.dumps(Payload(tmp_path / "ran")))
    with pytest.raises(UserError, match="mkdir"):
        workspace.experiment(f"{CORA} dataset.root={root}").load_store()
    assert not (tmp_path / "ran").exists()
    zinc = shutil.copytree(workspace.data_dir / "ZINC", tmp_path / "zinc")
    (zinc / "raw/val.index").unlink()
    with pytest.raises(UserError, match=r"lacks val\.index"):
        workspace.experiment(f"{PYG}.ZINC dataset.root={zinc}").load_store()
    assert (zinc / "raw/train.pickle").exists()


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("dataset=pyg dataset.source._target_=os.system", "subclass of PyG's Dataset"),
        ("dataset=pyg dataset.ogb=ogbg-molhivv", "Did you mean ogbg-molhiv"),
        ("dataset=pyg dataset.ogb=null", "needs one of"),
        ("dataset=graphs dataset.path=nowhere", "There is no"),
        ("dataset=smiles dataset.path=null", "needs dataset.path"),
    ],
)
def test_a_missing_source_is_named(workspace, choice, message):
    with pytest.raises(UserError, match=message):
        workspace.experiment(choice).load_store()


@pytest.mark.parametrize("level", ["nodes", "edges"])
@pytest.mark.parametrize("name", ["energy", "E of the graph"])
def test_a_joined_copy_of_the_graphs_target_is_no_feature(load, level, name):
    tables = graph_tables()
    clean = load(tables, without=["links"])
    energy = tables["graphs"].set_index("graph").energy
    tables[level][name] = tables[level].graph.map(energy).map("{:.3f}".format)
    store = load(tables, "dataset.targets=energy dataset.level=graph", without=["links"])
    assert store.schema.nodes == clean.schema.nodes
    assert store.schema.edges == clean.schema.edges
    assert any("is left out: it is 'energy'" in note for note in store.notes)


def test_a_nodes_own_column_may_have_the_targets_name(load):
    tables = graph_tables()
    tables["nodes"] = tables["nodes"].rename(columns={"mass": "energy"})
    settings = "dataset.targets=energy dataset.level=graph"
    assert load(tables, settings, ["links"]).schema.nodes.names == ("colour", "energy")
    ignored = load(tables, f"{settings} dataset.ignore=energy", ["links"])
    assert (ignored.schema.nodes.names, ignored.schema.target.names) == (("colour",), ("energy",))


def test_two_features_of_one_name_are_refused(load):
    tables = graph_tables()
    tables["graphs"]["mass"] = range(20)
    with pytest.raises(UserError, match="both have a feature 'mass'"):
        load(tables, "dataset.targets=energy dataset.features=mass", ["links"])


def test_a_minus_is_a_class_beside_a_plus(load):
    tables = graph_tables()
    tables["graphs"]["energy"] = ["+", "-", "++", "-"] * 5
    store = load(tables, without=["links"])
    assert [store.schema.target.labels[y] for y in whole(store).y[:4]] == ["+", "-", "++", "-"]


def test_a_last_node_called_sum_is_no_row_of_totals(load):
    tables = {name: table.replace("n39", "sum") for name, table in single_graph_tables().items()}
    assert load(tables, "dataset.targets=mass", ["links"]).num_nodes.tolist() == [40]


def test_links_need_their_attribute(load):
    with pytest.raises(UserError, match="edge_label_index"):
        load(
            [Data(x=torch.ones(3, 1), edge_index=torch.tensor([[0], [1]]), y=torch.ones(1))] * 20,
            "dataset.level=link",
        )
