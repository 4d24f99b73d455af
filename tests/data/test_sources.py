import hashlib
import json
import pickle
import shutil
from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from shifted_names import TASKS, errors
from support.compare import assert_near
from support.graphs import adjacency, graphs_of
from support.own_files import Payload
from support.raw_files import SMILES
from support.workspace import compose
from torch_geometric.datasets import ZINC, LRGBDataset

from longhop.data import molecules, random_graphs
from longhop.data.molecule_sets import pack_molecules
from longhop.data.molecules import category_counts
from longhop.data.schema import Target
from longhop.data.store import SPLITS
from longhop.errors import UserError
from longhop.training.experiment import Experiment


def edges_of(batch):
    return torch.stack([batch.graph.sender, batch.graph.receiver])


@pytest.mark.parametrize("name", ["diameter", "sssp", "eccentricity", "laplacian"])
def test_generated_labels_mean_what_they_say(workspace, name):
    store = workspace.experiment(f"dataset={name} dataset.train.graphs_per_size=60").load_store()
    for batch in graphs_of(store, "train"):
        graph, (is_source, x) = nx.Graph(edges_of(batch).T.tolist()), batch.nodes.values.T
        hops, nodes = dict(nx.all_pairs_shortest_path_length(graph)), range(len(x))
        expected = {
            "diameter": [max(max(row.values()) for row in hops.values())],
            "sssp": [hops[int(is_source.argmax())].get(v, 0) for v in nodes],
            "eccentricity": [max(hops[v].values()) for v in nodes],
            "laplacian": nx.laplacian_matrix(graph, nodes) @ x.numpy(),
        }[name]
        assert_near(batch.y[:, 0], torch.tensor(expected))


@pytest.mark.slow
def test_generated_sets_match_the_published_fingerprint(reference, tmp_path, monkeypatch):
    monkeypatch.setattr(random_graphs, "draw_graph", cache(random_graphs.draw_graph))
    for name in "diameter", "sssp", "eccentricity":  # they draw the same graphs
        assert_matches_the_fingerprint(reference, tmp_path, name)


@pytest.mark.slow
def test_the_published_one_layer_scores_fit_only_the_shifted_names(tmp_path, monkeypatch):
    monkeypatch.setattr(random_graphs, "draw_graph", cache(random_graphs.draw_graph))
    one_hop = {task: errors(task, [f"cache_dir={tmp_path}"])[1] for task in TASKS}
    as_eccentricity, as_sssp = 0.923, -0.265
    assert one_hop["sssp"] == pytest.approx(as_eccentricity, abs=0.01)
    assert one_hop["eccentricity"] > as_eccentricity + 0.3
    assert one_hop["laplacian"] < as_sssp


def assert_matches_the_fingerprint(reference, tmp_path, name):
    published = json.loads((reference / "data/graph_property_fingerprint.json").read_text())
    store = Experiment(compose(f"dataset={name}", f"cache_dir={tmp_path}")).load_store()
    for split in SPLITS:
        graphs, whole = graphs_of(store, split), store.batch(store.split(split))
        matrices = (adjacency(g.graph.num_nodes, edges_of(g)).byte().numpy() for g in graphs)
        values = whole.nodes.values[:, 1].numpy().astype("<f4")
        found = {
            "graphs": len(graphs),
            "nodes": whole.graph.num_nodes,
            "directed_edges": len(whole.graph.sender),
            "adjacency_sha256": hashlib.sha256(b"".join(m.tobytes() for m in matrices)).hexdigest(),
            "values_sha256": hashlib.sha256(values.tobytes()).hexdigest(),
            "source_sum": sum(int(g.nodes.values[:, 0].argmax()) for g in graphs),
            f"{name}_sum": int(whole.y.double().sum()),
        }
        assert found == {key: published[split][key] for key in found}


def pack_all(smiles):
    splits, target = {"train": [0], "val": [1], "test": [2]}, Target("graph", "regression", 1)
    return pack_molecules(smiles, np.zeros((len(smiles), 1)), splits, target)


def assert_same_as_ogb(smiles):
    category_counts()  # imports ogb without its version check
    from ogb.utils import smiles2graph

    store = pack_all(smiles)
    for number, text in enumerate(smiles):
        batch, expected = store.batch(torch.tensor([number])), smiles2graph(text)
        assert np.array_equal(batch.nodes.kinds[batch.nodes.kind], expected["node_feat"])
        ours = np.c_[edges_of(batch).T, batch.edges.kinds[batch.edges.kind]].tolist()
        assert sorted(ours) == sorted(
            np.c_[expected["edge_index"].T, expected["edge_feat"]].tolist()
        )


def test_molecules_equal_ogbs(monkeypatch):
    monkeypatch.setattr(molecules, "_WORTH_WORKERS", 0)
    assert_same_as_ogb(SMILES[:8] * 30 + SMILES[8:] * 30)  # the chunks have other kinds of atoms


def test_real_molecules_equal_ogbs(reference):
    peptides = reference / "data/peptides-functional/raw/peptide_multi_class_dataset.csv.gz"
    esol = reference / "data/MoleculeNet/delaney-processed.csv"
    assert_same_as_ogb(
        [*pd.read_csv(peptides).smiles[::100], *pd.read_csv(esol).smiles.str.strip()]
    )


@pytest.mark.parametrize("text", ["", "CC O", "C(C", "CCé", "C\nC", "C" * 10_001], ids=range(6))
def test_an_unreadable_molecule_is_named_by_its_row(text):
    with pytest.raises(UserError, match="row 2"):
        pack_all(["C", text, "C"])


@pytest.mark.parametrize(
    ("name", "folder"), [("peptides_func", "functional"), ("peptides_struct", "structural")]
)
def test_peptides_keep_their_targets_and_splits(workspace, name, folder):
    store = workspace.experiment(f"dataset={name}").load_store()
    table = pd.read_csv(next((workspace.data_dir / f"peptides-{folder}/raw").iterdir()))[4:8]
    y = [*map(json.loads, table.labels)] if "labels" in table else table.iloc[:, 2:].to_numpy(float)
    assert_near(store.batch(store.split("test")).y, torch.tensor(y))


@pytest.mark.parametrize("name", ["zinc", "pascalvoc_sp"])
def test_pickled_sets_equal_pygs_reading(workspace, tmp_path, name):
    store = workspace.experiment(f"dataset={name}").load_store()
    copy = shutil.copytree(workspace.data_dir, tmp_path / "pyg")  # PyG writes beside the raw files
    for split in SPLITS:
        if name == "zinc":
            expected = ZINC(str(copy / "ZINC"), subset=True, split=split)
        else:
            expected = LRGBDataset(str(copy / "LRGB"), "PascalVOC-SP", split)
        for batch, data in zip(graphs_of(store, split), expected, strict=True):
            order = data.edge_index[1].argsort(stable=True)
            x, e = (
                f.values if f.kinds is None else f.kinds[f.kind] for f in (batch.nodes, batch.edges)
            )
            assert torch.equal(edges_of(batch), data.edge_index[:, order])
            assert torch.equal(x, data.x)
            assert torch.equal(e.flatten(), data.edge_attr[order].flatten())
            assert torch.equal(batch.y.flatten(), data.y)


@pytest.fixture
def editable(workspace, tmp_path):
    return replace(workspace, data_dir=shutil.copytree(workspace.data_dir, tmp_path / "data"))


@pytest.mark.parametrize("text", ["1,2,3,4", "\ufeff1, 2, 3, 4,\r\n", "1\n2\n3\n4\n\n"])
def test_an_index_file_as_people_save_it(workspace, editable, text):
    (editable.data_dir / "ZINC/raw/val.index").write_text(text, encoding="utf-8")
    stores = [w.experiment("dataset=zinc").load_store() for w in (workspace, editable)]
    assert stores[0].fingerprint == stores[1].fingerprint


@pytest.mark.parametrize("damage", ["cut short", "empty", "web page", "other pickle", "code"])
@pytest.mark.parametrize(
    ("name", "file"),
    [("zinc", "ZINC/raw/val.pickle"), ("pascalvoc_sp", "LRGB/pascalvoc-sp/raw/val.pickle")],
)
def test_a_damaged_file_is_named_and_left_alone(editable, tmp_path, name, file, damage):
    path = editable.data_dir / file
    content = {
        "cut short": path.read_bytes()[:500],
        "empty": b"",
        "web page": b"<html>Not found</html>",
        "other pickle": pickle.dumps([1] * 9),
        "code": pickle.dumps(Payload(tmp_path / "ran")),
    }[damage]
    path.write_bytes(content)
    with pytest.raises(UserError, match=r"(?s)val\.pickle is damaged.*https://"):
        editable.experiment(f"dataset={name}").load_store()
    assert path.read_bytes() == content
    assert not (tmp_path / "ran").exists()
