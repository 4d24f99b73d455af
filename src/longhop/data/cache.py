"""Stores and encodings, computed once and then memory-mapped."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial
from os.path import commonpath
from pathlib import Path
from typing import Any

from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from longhop.data.encodings import Statistic
from longhop.data.schema import Schema
from longhop.data.sources import Source
from longhop.data.store import Store
from longhop.errors import UserError
from longhop.files import atomic, code_digest, file_digest, value_digest

_Entry = tuple[Mapping[str, Tensor], dict[str, Any]]  # tensors, and plain values that go with them


def load_graphs(source: Source, *, data_dir: Path, cache_dir: Path, download: bool = True) -> Store:
    """From the cache if possible."""
    paths = source.fetch(data_dir, download)

    def read() -> _Entry:
        try:
            store = source.read(paths)
        except UserError as error:
            files = [path for path in paths.values() if path.suffix != ".py"]  # a data set's code
            where = f" in {commonpath(files)}" if files else ""
            raise UserError(f"Cannot use the data{where}: {error}") from error
        schemas = [asdict(schema) for schema in store.schemas]
        values = {"schemas": schemas, "fingerprint": store.fingerprint, "notes": store.notes}
        return store.tensors, values

    contents = {key: file_digest(path) for key, path in paths.items()}
    tensors, values = _cached(_path(cache_dir, source, contents), read)
    schemas = tuple(map(Schema.from_dict, values["schemas"]))
    return Store(tensors, schemas, values["fingerprint"], tuple(values["notes"]))


def with_statistics(store: Store, statistics: Iterable[Statistic], cache_dir: Path) -> Store:
    """From the cache if possible."""
    entries = {_path(cache_dir, each, store.fingerprint): each for each in statistics}
    for path, statistic in entries.items():
        if not path.exists():
            statistic.check(store)
    encodings: dict[str, Tensor] = {}
    for path, statistic in entries.items():
        encodings |= _cached(path, partial(_compute, statistic, store))[0]
    return store.with_encodings(encodings)


def _compute(statistic: Statistic, store: Store) -> _Entry:
    return statistic.compute(store), {}


def _path(cache_dir: Path, maker: Source | Statistic, inputs: object) -> Path:
    """The key covers the maker's parameters, its inputs' content, and the code that it runs."""
    code = code_digest(["data", "ops"], [type(maker)])
    parameters = {k: value for k, value in asdict(maker).items() if not isinstance(value, Path)}
    key = value_digest([parameters, inputs, code])[:20]
    return cache_dir / f"{type(maker).__name__}-{key}.safetensors"


def _cached(path: Path, make: Callable[[], _Entry]) -> _Entry:
    if entry := _open(path):
        return entry
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if entry := _open(path):  # made while this process waited for the lock
            return entry
        tensors, values = make()
        with atomic(path) as temporary:
            temporary.touch()
            mode = temporary.stat().st_mode
            try:
                save_file(dict(tensors), temporary, {"values": json.dumps(values)})
            except SafetensorError as error:
                raise UserError(f"Cannot write {path}: {error}. Set another cache_dir.") from error
            temporary.chmod(mode)  # safetensors ignores the umask, which would lock colleagues out
    entry = _open(path)
    assert entry is not None
    return entry


def _open(path: Path) -> _Entry | None:
    try:
        with safe_open(path, framework="pt") as file:
            names = file.keys()
            return {n: file.get_tensor(n) for n in names}, json.loads(file.metadata()["values"])
    except (FileNotFoundError, SafetensorError):  # a damaged entry is made again
        return None
