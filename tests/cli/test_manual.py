"""Every code block of the README and of docs/ runs, and every link leads somewhere."""

import re
from pathlib import Path

import pytest
import torch
from support.manual import PAGES, Reader, blocks, commands, file_of
from support.own_files import data_list
from torch_geometric.data import Data
from torch_geometric.nn import GCN


def python_names():
    """What the Python examples take their reader to have."""
    graphs = [
        Data(torch.rand(g.num_nodes, 3), g.edge_index, y=torch.rand(g.num_nodes, 1))
        for g in data_list()
    ]
    return {"graphs": data_list(3), "train_graphs": graphs, "model": GCN(3, 8, 3, 1)}


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.stem)
def test_a_pages_code_runs(page, workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LONGHOP_DATA_DIR", str(workspace.data_dir))
    monkeypatch.setenv("LONGHOP_CACHE_DIR", str(workspace.cache_dir))
    reader = Reader(workspace)
    for language, text in blocks(page):
        if name := file_of(text):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        elif language == "python":
            reader.make_runs(text)
            exec(text, python_names())
        else:
            assert language == "bash"
            for words in commands(text):
                reader.type(words)
    assert all(result["status"] == "finished" for result in workspace.results())


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(
        r"(?<!\\)\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    )
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
