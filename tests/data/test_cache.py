import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from longhop.data.sources import Zinc


@pytest.fixture
def cold(workspace, tmp_path):
    data_dir = shutil.copytree(workspace.data_dir, tmp_path / "data")
    return replace(workspace, data_dir=data_dir, cache_dir=tmp_path / "cache")


@pytest.fixture
def reads(monkeypatch):
    calls, read = [], Zinc.read

    def counted(self, paths):
        calls.append(paths)
        time.sleep(0.2)
        return read(self, paths)

    monkeypatch.setattr(Zinc, "read", counted)
    return calls


def test_jobs_that_start_together_build_it_once(cold, reads):
    experiment = cold.experiment("dataset=zinc")
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(lambda _: experiment.load_store(), range(4)))
    assert len(reads) == len({store.fingerprint for store in stores}) == 1


def test_the_key_is_the_content_and_not_the_path(cold, reads, tmp_path):
    first = cold.experiment("dataset=zinc").load_store()
    moved = replace(cold, data_dir=cold.data_dir.rename(tmp_path / "moved"))
    assert moved.experiment("dataset=zinc").load_store().fingerprint == first.fingerprint
    assert len(reads) == 1
    (moved.data_dir / "ZINC/raw/val.index").write_text("0,2,3,4")
    assert moved.experiment("dataset=zinc").load_store().fingerprint != first.fingerprint


def test_an_encoding_follows_its_parameters(cold, reads):
    for steps in 4, 20:
        store = cold.experiment(
            f"dataset=zinc encoding=rwse encoding.rwse.steps={steps}"
        ).load_store()
        assert store.batch(store.split("val")).encodings[f"rwse_{steps}"].shape[1] == steps
    assert len(reads) == 1


def test_entries_have_the_permissions_of_any_new_file(cold):
    cold.experiment("dataset=zinc").load_store()
    (entry,) = cold.cache_dir.glob("*.safetensors")
    assert entry.stat().st_mode == (cold.data_dir / "ZINC/raw/val.index").stat().st_mode


def test_a_damaged_entry_is_made_again(cold, reads):
    fingerprint = cold.experiment("dataset=zinc").load_store().fingerprint
    (entry,) = cold.cache_dir.glob("*.safetensors")
    entry.write_bytes(entry.read_bytes()[:-10])
    assert cold.experiment("dataset=zinc").load_store().fingerprint == fingerprint
    assert len(reads) == 2
