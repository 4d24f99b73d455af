import shutil
import statistics
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from support.made_runs import write_run
from support.workspace import PRESETS, longhop

from longhop.cli.list import options
from longhop.cli.report import main
from longhop.errors import UserError
from longhop.reporting.published import FINGERPRINTS, figure_of
from longhop.run_folder import RunFolder

NAME = "=a_b <i>&amp;|[bold]x"


@pytest.fixture
def report(tmp_path, capsys):
    def report(*arguments):
        main([str(tmp_path), *arguments])
        return pd.read_csv(tmp_path / "report.csv"), capsys.readouterr().out

    return report


def test_a_real_sweep(workspace):
    choice = "trainer.max_epochs=2 model.width=8 model=gcn,amp seed=0,1"
    assert workspace.command(choice, "-m").returncode == 0
    lost = workspace.folders()[0]
    shutil.rmtree(lost.path)
    done = longhop("report", workspace.output_dir, "--figure")
    table, results = (
        pd.read_csv(workspace.output_dir / "report.csv").set_index("model"),
        workspace.results(),
    )
    scores = [result["test"] for result in results if result["model"] == "gcn"]
    expected = [2, statistics.mean(scores), statistics.stdev(scores)]
    assert table.loc["gcn", ["n", "test_mean", "test_std"]].tolist() == pytest.approx(expected)
    assert f"seed0 in {lost.path.parent}" in done.stdout
    assert "3 finished, 1 not started" in done.stdout
    assert (workspace.output_dir / "report.png").exists()


def test_configs_are_picked_by_their_mean_validation_score(tmp_path, report):
    for width, vals, test in (8, [1, 5], 0), (16, [2, 3], 9), (32, [2.2], 0):
        for fold, val in enumerate(vals):
            write_run(
                tmp_path,
                f"model.width={width} model.dropout={width / 100}",
                fold=fold,
                val=val,
                test=test,
            )
    write_run(tmp_path, "model=gin trainer=cpu", fold=0, val=7)
    table, _ = report()
    assert [key for key in table if "." in key] == ["model.dropout", "model.width"]
    assert table.val_mean.tolist() == [2.2, 2.5, 3, 7]
    assert table.chosen.tolist() == [False, True, False, False]
    assert table.notes[0] == "1 of 2 replicates"


def test_a_config_with_fewer_seeds_wins_where_it_is_better_on_those(tmp_path, report):
    for width, val, seeds in (8, 0.1, 3), (16, 0.9, 4):
        for seed in range(seeds):
            write_run(tmp_path / "seed1", f"model.width={width}", seed=seed, val=val)
    assert report()[0].chosen.tolist() == [True, False]


def test_configs_that_only_look_alike_are_not_pooled(tmp_path, report):
    choices = "", "trainer.limit_train_batches=1", "model._target_=a.Net", "model._target_=b.Net"
    for seed, choice in enumerate(choices):
        write_run(tmp_path, choice, seed=seed)
    assert report()[0].n.tolist() == [1] * 4


def test_a_higher_score_comes_first_where_it_is_better(tmp_path, report):
    for encoding, val in ("none", 0.5), ("rwse", 0.7):
        write_run(tmp_path, f"encoding={encoding}", val=val, higher_is_better=True)
    assert report()[0].encoding.tolist() == ["rwse", "none"]


def test_other_data_is_never_pooled_and_other_code_is_flagged(tmp_path, report):
    write_run(tmp_path)
    write_run(tmp_path, seed=1, code_digest="d" * 64)
    write_run(tmp_path, seed=2, data={"fingerprint": "0" * 64})
    write_run(tmp_path / "then", code_digest="e" * 64)
    table, said = report()
    assert (table.n.tolist(), table.dataset.nunique()) == ([1, 2], 2)
    assert table.notes[1] == "a repeat with OTHER CODE is not counted; MIXED CODE"
    assert "Counted once" in said


def test_runs_that_do_not_count_are_named(tmp_path, report):
    write_run(tmp_path)
    paths = [
        write_run(
            tmp_path, seed=1, status="failed", error="UserError: diverged", val=-9, test=None
        ),
        write_run(tmp_path, seed=2, status="interrupted", val=None, test=None),
        write_run(tmp_path, seed=3, val=None),
        *(write_run(tmp_path, seed=seed) for seed in range(4, 10)),
    ]
    (paths[3] / "result.json").write_text('{"format_ver')
    (paths[4] / "result.json").unlink()
    (paths[5] / "config.yaml").write_text("- [")
    (paths[6] / "config.yaml").write_text("")
    (paths[7] / "metrics.csv").write_bytes(b"\xff")
    (paths[8] / "diagnostics.csv").write_text("epoch\nx")
    (paths[8] / "diagnosis.json").write_text("[]")
    table, said = report()
    assert (table.n.tolist(), table.val_mean.tolist()) == ([3], [1])
    assert "diverged" in said
    for text in said, *((tmp_path / f"report.{end}").read_text() for end in ("html", "tex")):
        assert all(str(path) in text for path in paths)


def test_a_published_figure_needs_the_preset_and_the_official_data(tmp_path, report):
    cora = {"fingerprint": FINGERPRINTS["cora"].ljust(64, "0")}
    write_run(tmp_path, "experiment=sssp/gcn trainer=cpu", seed=3)
    write_run(tmp_path, "experiment=sssp/gcn optimizer.lr=0.1", val=2)
    write_run(
        tmp_path, "experiment=sssp/gcn dataset.test.nodes=[40]", data={"fingerprint": "g" * 64}
    )
    write_run(tmp_path, "experiment=zinc/gps", model="gps_gin")
    write_run(tmp_path, "experiment=cora/gcn", fold=4, data=cora)
    write_run(tmp_path, "experiment=peptides_func/gcn")
    table, said = report()
    assert table.published.fillna(0).tolist() == [0.8658, 0.6860, 0.740, 0, 0, 0]
    assert 'column "Eccentricity"' in said
    assert "--official zinc" in said
    assert report("--official", "zinc")[0].published.iloc[-1] == 0.070


def test_every_presets_figure_can_be_read():
    comments = options("experiment")
    assert all(
        (figure_of(comments[name]) is None) == (": " not in comments[name]) for name in PRESETS
    )


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_the_fingerprints_are_the_official_files(workspace, reference, name):
    store = workspace.experiment(f"dataset={name} data_dir={reference / 'data'}").load_graphs()
    assert store.fingerprint.startswith(FINGERPRINTS[name])


def test_names_stay_text(tmp_path, report):
    write_run(tmp_path / "$x$ {y}", model=NAME, dataset=NAME)
    write_run(tmp_path, dataset=NAME, status="failed", error="\x1b[2J\\end{x}")
    table, said = report("--figure")
    assert (table.model[0], table.dataset[0]) == (f"'{NAME}", f"'{NAME}")
    assert said.count(NAME) == 2
    assert "\x1b" not in said
    tokens = MarkdownIt("commonmark").enable("table").parse((tmp_path / "report.md").read_text())
    inline = [token.children for token in tokens if token.children]
    assert {child.type for children in inline for child in children} == {"text"}
    assert NAME in ["".join(child.content for child in children) for children in inline]
    escaped = r"=a\_b \textless{}i\textgreater{}\&amp;\textbar{}{[}bold]x"
    assert (tmp_path / "report.tex").read_text().count(escaped) == 2


def test_stored_runs_are_reported(tmp_path, report):
    stored = Path(__file__).parents[1] / "stored_runs"
    shutil.copytree(stored, tmp_path / "runs")
    results = [RunFolder(path.parent).read_result() for path in tmp_path.rglob("result.json")]
    assert sorted(report()[0].test_mean) == pytest.approx(sorted(r["test"] for r in results))


def test_a_folder_without_runs_is_named(report):
    with pytest.raises(UserError, match="no runs"):
        report()
