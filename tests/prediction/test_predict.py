import contextlib
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import metrics
from support.own_files import (
    data_list,
    graph_tables,
    molecule_table,
    single_graph_tables,
    write_tables,
)
from support.workspace import Workspace
from torch_geometric.data import Batch, Data
from torch_geometric.datasets import WebKB
from torch_geometric.utils import from_smiles

import longhop
from longhop.cli.predict import main
from longhop.errors import UserError
from longhop.run_folder import RunFolder
from longhop.training.evaluation import evaluate

QUICK = "trainer.max_epochs=2 model.num_layers=2 model.width=40 diagnostics=none"


@pytest.fixture(scope="module")
def study(raw_files, tmp_path_factory):
    """Two folds on molecules, moved, and with their data and cache gone."""
    root = tmp_path_factory.mktemp("study")
    molecule_table().assign(big=lambda t: 1e6 + 100 * t.logS).to_csv(root / "my.csv", index=False)
    choice = f"dataset=smiles dataset.path={root / 'my.csv'} dataset.targets=[logS,big] {QUICK}"
    for fold in 0, 1:
        Workspace(root, root / "cache", root / "out").train(
            f"{choice} encoding=rwse dataset.split=kfold dataset.fold={fold}"
        )
    shutil.rmtree(root / "cache")
    (root / "my.csv").rename(root / "moved.csv")
    return (root / "out/test").rename(root / "ailleurs é [1]")


def runs_of(study):
    return sorted(study.glob("*/seed*"))


@pytest.fixture
def predicted(tmp_path):
    def predicted(runs, data, *options):
        if isinstance(data, dict):
            data = write_tables(tmp_path / "new", data)
        elif isinstance(data, str):
            (tmp_path / "new.csv").write_text(data, encoding="utf-8")
            data = tmp_path / "new.csv"
        runs = runs if isinstance(runs, list) else [runs]
        main([*map(str, [*runs, data, "--output", tmp_path / "out.csv", *options])])
        return pd.read_csv(tmp_path / "out.csv", keep_default_na=False, na_values=[""])

    return predicted


def rows_in(run, split, column="split"):
    splits = pd.read_csv(run / "splits.csv")
    return splits.row[splits[column] == split] - 2


def test_predictions_are_in_the_users_units_and_give_the_runs_score(study, predicted):
    run, path = runs_of(study)[1], study.parent / "moved.csv"
    out = predicted(run, path)
    pd.testing.assert_frame_equal(out.iloc[:, :6], pd.read_csv(path))
    test, result = out.loc[rows_in(run, "test", "fold1")], RunFolder(run).read_result()
    error = metrics.mean_squared_error(test[["logS", "big"]], test[["logS_pred", "big_pred"]])
    assert error**0.5 == pytest.approx(result["test"], rel=1e-3)
    assert result["test"] < 300
    moved = [("dataset.path", str(path)), ("cache_dir", str(study.parent / "other"))]
    assert evaluate(RunFolder(run), moved)["test"] == pytest.approx(result["test"])


def test_each_row_gets_its_own_prediction_or_an_error(study, predicted):
    run = runs_of(study)[0]
    rows = ["=x;CCO;a", "b;C(C;", "c;;", "d;c1ccccc1 ;", "e;CC;too;many", "f;Cl[Pt]Cl;", "g;OCC;"]
    out = predicted(run, "New compounds\nID;SMILES;error\n" + "\n".join(rows))
    assert out.ID.tolist() == ["'=x", *"bcdefg"]
    assert out.error_2.notna().tolist() == out.logS_pred.isna().tolist() == [0, 1, 1, 0, 1, 0, 0]
    assert "atomic number 78" in out.warning[5]
    assert out.warning.notna().sum() == 1
    alone = [longhop.predict(run, text)[0, 0].item() for text in ("CCO", "c1ccccc1", "CCO")]
    assert out.logS_pred[[0, 3, 6]].tolist() == pytest.approx(alone, abs=1e-5)


def test_a_file_without_a_readable_row_is_still_answered(study, predicted, tmp_path):
    with pytest.raises(SystemExit, match="1"):
        predicted(runs_of(study)[0], "smiles\nC(\nxyz\n")
    assert pd.read_csv(tmp_path / "out.csv").error.notna().tolist() == [True, True]


def test_an_ensemble_gives_the_mean_and_the_spread(study, predicted):
    smiles = molecule_table().smiles[:9].tolist()
    each = np.stack([longhop.predict(run, smiles) for run in runs_of(study)])
    out = predicted(study, "\n".join(["smiles", *smiles]))
    np.testing.assert_allclose(out[["logS_pred", "big_pred"]], each.mean(axis=0), rtol=1e-5)
    np.testing.assert_allclose(out.logS_std, each.std(axis=0, ddof=1)[:, 0], atol=1e-5)
    mean, std = longhop.predict(runs_of(study), smiles, return_std=True, batch_size=2)
    np.testing.assert_allclose(
        torch.stack([mean, std])[..., 0].T, out[["logS_pred", "logS_std"]], atol=1e-5
    )


def test_python_takes_smiles_and_either_librarys_molecules(study):
    from ogb.utils import smiles2graph

    run, smiles = runs_of(study)[0], ["CCO", "Cc1ccncc1"]
    ogbs = [
        Data(*(torch.tensor(graph[key]) for key in ("node_feat", "edge_index", "edge_feat")))
        for graph in map(smiles2graph, smiles)
    ]
    state, expected = torch.get_rng_state(), longhop.predict(str(run), pd.Series(smiles))
    assert torch.equal(torch.get_rng_state(), state)
    for graphs in ogbs, Batch.from_data_list(ogbs), map(from_smiles, smiles):
        torch.testing.assert_close(longhop.predict(run, graphs), expected)
    with pytest.warns(UserWarning, match="Row 1 is NaN.*not a valid SMILES"):
        out = longhop.predict(run, pd.DataFrame({"SMILES": [smiles[0], "C(", None, smiles[1]]}))
    assert out[1:3].isnan().all()
    torch.testing.assert_close(out[[0, 3]], expected)


def test_the_command_needs_neither_lightning_nor_its_folder(study, tmp_path):
    program = "import sys; from longhop.cli import main; main(); print('lightning' in sys.modules)"
    command = [sys.executable, "-c", program, "predict", study, study.parent / "moved.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "40 of 40 rows by the mean of 2 runs" in done.stdout
    assert done.stdout.endswith("False\n")
    assert len(pd.read_csv(tmp_path / "moved_predictions.csv")) == 40
    with contextlib.chdir(tmp_path), pytest.raises(UserError, match="exists"):
        main(list(map(str, command[4:])))


def test_mistakes_lose_nothing(study, workspace, predicted):
    path, other = study.parent / "moved.csv", workspace.train(f"dataset=smiles {QUICK}").path
    before = path.read_bytes()
    RunFolder(other).write_result({"status": "failed"})
    for runs, options, message in [
        (study, ["--output", path], "is also an input"),
        (study, ["--output", "a.xlsx"], r"must end in \.csv"),
        (study, ["--device", "cuda:99"], "cannot be used here"),
        (study, ["--smiles", "smile"], "Did you mean --smiles smiles"),
        ([study, other], [], "no ensemble"),
        (other.parent, [], "is failed"),
        (workspace.data_dir, [], "There is no"),
    ]:
        with pytest.raises(UserError, match=message):
            predicted(runs, path, *options)
    assert path.read_bytes() == before


@pytest.mark.parametrize("target", ["active", "kind"])
def test_classes_come_as_probabilities_under_their_names(workspace, tmp_path, predicted, target):
    molecule_table().to_csv(path := tmp_path / "my.csv", index=False)
    choice = f"dataset=smiles dataset.path={path} dataset.targets={target}"
    folder = workspace.train(f"{choice} dataset.fractions=[0.4,0.2,0.4] {QUICK}")
    test = predicted(folder.path, path).loc[rows_in(folder.path, "test")]
    if target == "active":
        score = metrics.roc_auc_score(test.active, test.active_prob)
    else:
        score = metrics.accuracy_score(test.kind, test.kind_pred)
        assert np.allclose(
            test[["kind_prob_acid", "kind_prob_base", "kind_prob_salt"]].sum(axis=1), 1
        )
    assert score == pytest.approx(folder.read_result()["test"])


@pytest.mark.parametrize(
    ("table", "target", "single", "model"),
    [
        ("graphs", "energy", False, "model=amp"),
        ("nodes", "mass", False, "model=nba"),
        ("edges", "length", False, "model=gps dataset.directed=true"),
        ("nodes", "mass", True, "model=gatedgcn"),
        ("edges", "length", True, "model=gin"),
    ],
)
def test_tables_are_answered_row_by_row(
    workspace, tmp_path, predicted, table, target, single, model
):
    tables = single_graph_tables() if single else graph_tables()
    del tables["links"]
    path = write_tables(tmp_path / "old", tables)
    folder = workspace.train(
        f"dataset=graphs dataset.path={path} dataset.targets={target} {model} {QUICK}"
    )
    shuffled = {name: each.sample(frac=1, random_state=0) for name, each in tables.items()}
    out = predicted(folder.path, shuffled | {table: shuffled[table].drop(columns=target)})
    from_python = longhop.predict(folder.path, str(tmp_path / "new"))
    np.testing.assert_allclose(from_python[:, 0], out[f"{target}_pred"], rtol=1e-6)
    out = out.set_index(shuffled[table].index).sort_index().assign(y=tables[table][target])
    rows = rows_in(folder.path, "test")
    test = out.loc[rows] if single else out[out.graph.isin(tables["graphs"].graph[rows])]
    error = metrics.root_mean_squared_error(test.y, test[f"{target}_pred"])
    assert error == pytest.approx(folder.read_result()["test"], rel=1e-3)


def test_a_bad_or_new_cell_affects_only_its_own_graph(workspace, predicted):
    run = workspace.train(f"dataset=graphs dataset.targets=energy {QUICK}").path
    tables = {name: table.astype(object) for name, table in graph_tables().items()}
    clean = predicted(run, tables)
    tables["nodes"].loc[5, "colour"], tables["nodes"].loc[10, "mass"] = "mauve", "heavy"
    tables["edges"].loc[18, "target"], tables["nodes"].loc[20, "mass"] = "n9", None
    tables["graphs"].loc[20], tables["nodes"].loc[100] = ("g20", 0), ("g0", "n1", "red", 1)
    out = predicted(run, tables)
    assert (
        out.index[out.error.notna()].tolist()
        == out.index[out.energy_pred.isna()].tolist()
        == [0, 2, 3, 20]
    )
    assert "row 12 of nodes.csv, 'heavy'" in out.error[2]
    assert out.warning.dropna().to_dict() == {
        1: "colour mauve was not in the training data",
        4: "an empty mass was not in the training data",
    }
    assert out.energy_pred[5:20].tolist() == pytest.approx(clean.energy_pred[5:].tolist())


def test_pairs_of_a_single_graph(workspace, tmp_path, predicted):
    tables = single_graph_tables()
    path = write_tables(tmp_path / "old", tables)
    run = workspace.train(f"dataset=graphs dataset.path={path} {QUICK}").path
    tables["nodes"].loc[1, "colour"] = "mauve"
    pairs = pd.DataFrame({"source": ["n1", "n7", "n5", "n99"], "target": ["n7", "n1", "n9", "n1"]})
    out = predicted(run, tables | {"links": pairs})
    assert out.link_prob[0] == out.link_prob[1]
    assert out.warning.notna().tolist() == [True, True, False, False]
    assert out.error.notna().tolist() == out.link_prob.isna().tolist() == [0, 0, 0, 1]


def test_data_of_any_kind(workspace, tmp_path, predicted):
    torch.save(data := data_list(), path := tmp_path / "my.pt")
    choice = f"dataset=graphs dataset.path={path} model=neuralwalker model.walks.length=5"
    run = workspace.train(f"{choice} {QUICK}").path
    expected = longhop.predict(run, data)
    torch.testing.assert_close(longhop.predict(run, data[3]), expected[3:4])
    data[1].x[0, 1] = 77
    with pytest.warns(UserWarning, match="row 1 .* category 77 in column 1"):
        assert longhop.predict(run, data).isfinite().all()
    data[2].x = data[2].x[:, :1]
    torch.save(data, path)
    out = predicted(run, path)
    assert (out.graph.tolist(), out.error.count()) == (list(range(20)), 1)
    assert "has 1 node features, and the run needs 2" in out.error[2]
    np.testing.assert_allclose(out.y_prob_2[3:], expected[3:, 2], atol=1e-5)


def test_a_benchmarks_graph_is_prepared_as_in_training(workspace, tmp_path):
    folder = workspace.train(
        f"dataset=texas dataset.undirected=true dataset.self_loops=true model=gin {QUICK}"
    )
    data = WebKB(shutil.copytree(workspace.data_dir / "WebKB", tmp_path / "pyg"), "texas")[0]
    whole = workspace.experiment("dataset=texas dataset.undirected=true dataset.self_loops=true")
    same = whole.load_store().batch(torch.tensor([0])).graph.edge_index()
    expected = longhop.predict(folder.path, Data(data.x, same))
    torch.testing.assert_close(longhop.predict(folder.path, data), expected)
    hits = (expected.argmax(dim=1) == data.y)[data.test_mask[:, 0]]
    assert hits.double().mean() == pytest.approx(folder.read_result()["test"])


def test_words_are_written_out(workspace, tmp_path, predicted):
    run = workspace.train(f"dataset=ogbg_code2 {QUICK}").path
    graph = Data(torch.zeros(2, 3).long(), torch.tensor([[0], [1]]), torch.zeros(1, 2).long())
    torch.save([graph], tmp_path / "a.pt")
    labels = workspace.experiment("dataset=ogbg_code2").load_store().schema.target.labels
    with pytest.warns(UserWarning, match="not in the training data"):
        words = " ".join(labels[i] for i in longhop.predict(run, graph)[0])
    assert (
        predicted(run, tmp_path / "a.pt").name_pred.fillna("")[0]
        == words.split("__EOS__")[0].strip()
    )


def test_stored_runs_predict_and_score_larger_graphs(tmp_path):
    run = Path(__file__).parents[1] / "stored_runs/format_1/gin"
    graph = Data(torch.rand(3, 2), torch.tensor([[0, 1], [1, 2]]))
    assert longhop.predict(run, graph).isfinite().all()
    settings = [
        ("cache_dir", str(tmp_path)),
        ("dataset.test.nodes", [60]),
        ("dataset.test.graphs_per_size", 3),
    ]
    scores, result = evaluate(RunFolder(run), settings), RunFolder(run).read_result()
    assert scores["val"] == pytest.approx(result["val"], abs=1e-4)
    assert scores["test"] != pytest.approx(result["test"], abs=1e-4)


@pytest.mark.parametrize("name", ["molecules", "tables"])
def test_runs_on_users_data_of_format_1_still_open(name, predicted, tmp_path):
    """These folders stand for users' own, so they are never made again."""
    root = Path(__file__).parents[1] / "stored_runs/format_1_own_data" / name
    (data,) = root.glob("data*")
    expected = pd.read_csv(root / "predictions.csv")
    pd.testing.assert_frame_equal(predicted(root / "run", data), expected, atol=1e-5, rtol=1e-4)
    settings = [("cache_dir", str(tmp_path)), ("dataset.path", str(data))]
    scores, result = (
        evaluate(RunFolder(root / "run"), settings),
        RunFolder(root / "run").read_result(),
    )
    assert scores["test"] == pytest.approx(result["test"], rel=1e-4)


def test_an_empty_data_frame_is_refused(study):
    with pytest.raises(UserError, match="empty"):
        longhop.predict(study, pd.DataFrame())


def test_a_file_without_an_extension_is_no_smiles(study, tmp_path):
    (tmp_path / "molecules").write_text("smiles\nCCO\nCCN\n")
    found = longhop.predict(study, str(tmp_path / "molecules"))
    assert torch.equal(found, longhop.predict(study, ["CCO", "CCN"]))
