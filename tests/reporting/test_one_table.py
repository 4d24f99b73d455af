import json
import shlex

from support.made_runs import write_run
from support.tables import markdown_rows
from support.workspace import longhop

from longhop.cli.report import main


def one_table(folder, *flags):
    main([str(folder), "--one-table", *flags])
    return markdown_rows((folder / "report.md").read_text(encoding="utf-8"))


def test_a_rows_command_makes_the_same_runs_again(workspace, tmp_path):
    choice = "experiment=sssp/gcn trainer.max_epochs=2 model.width=8 diagnostics=none seed=0,3"
    choice += " optimizer.lr=${model.head.dropout} model.head.dropout=0.01"
    assert workspace.command(choice, "-m").returncode == 0
    (row,) = one_table(workspace.output_dir)
    assert (row["Seeds"], row["Schedule"]) == ("0,3", "up to 2 epochs, shortened from 1,500")
    assert row["Hardware"].endswith(", 1 thread")
    assert "_dir" not in row["Command"]
    places = f"output_dir={tmp_path / 'again'}", f"cache_dir={workspace.cache_dir}", "name=test"
    assert longhop(*shlex.split(row["Command"])[1:], *places).returncode == 0
    for folder in workspace.folders():
        again = tmp_path / "again" / folder.result.relative_to(workspace.output_dir)
        assert json.loads(again.read_text())["test"] == folder.read_result()["test"]


def test_a_single_run_has_its_command_too(workspace):
    assert workspace.command("trainer.max_epochs=1 model.width=${model.num_layers}").returncode == 0
    (row,) = one_table(workspace.output_dir)
    assert row["Command"].startswith("longhop train trainer.accelerator=cpu ")
    assert row["Command"].endswith(" 'model.width=${model.num_layers}'")


def test_rows_are_marked_for_their_data_schedule_and_range(tmp_path):
    write_run(tmp_path, "experiment=zinc/gps", model="gps_gin")
    cut = "dataset=cora trainer.limit_train_batches=1"
    for fold, hops, epoch in (1, 2.0, 1), (4, 3.0, 1), (5, 9.0, 2):  # the last is not the best
        path = write_run(tmp_path, cut, fold=fold, steps_per_epoch=1, best_epoch=1)
        found = {"epoch": epoch, "summary": {"range": hops}, "layers": [], "distances": []}
        (path / "diagnosis.json").write_text(json.dumps(found))
    write_run(tmp_path, "model=gin", status="interrupted")
    cora, zinc = one_table(tmp_path)
    assert (cora["Schedule"], cora["Range"]) == ("100 epochs cut to 1 steps", "2.5")
    assert cora["Command"] == f"longhop train -m {cut} dataset.fold=1,4,5"
    assert (zinc["Schedule"], zinc["Notes"]) == (
        "2,000 epochs",
        "not known to be the official data",
    )
    assert "Published" not in zinc
    assert one_table(tmp_path, "--official", "zinc")[1]["Published"] == "0.070"


def test_without_a_finished_run_it_says_what_there_is(tmp_path):
    path = write_run(tmp_path, status="interrupted")
    assert one_table(tmp_path) == []
    assert path.parent.name in (tmp_path / "report.md").read_text()
