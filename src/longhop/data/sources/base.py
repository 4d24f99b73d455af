"""What every source shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from longhop.data.downloads import RawFile, fetch
from longhop.data.store import Store
from longhop.errors import UserError, choices

OGB_SPLITS = {"train": "train", "val": "valid", "test": "test"}  # ours, and what OGB calls them


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """A data set's recipe. Its fields are its config, and part of its key in the cache."""

    files: dict[str, RawFile] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """The data set's name, if the config gives none."""
        return type(self).__name__.lower()

    @property
    def metric(self) -> str | None:
        """The official one, if the config gives none."""
        return None

    def own_paths(self) -> dict[str, Path]:
        """The fields that are paths. They count by their content, and not as parameters."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Path)}

    def raw_files(self) -> dict[str, RawFile]:
        return self.files

    def fetch(self, data_dir: Path, download: bool) -> dict[str, Path]:
        files = self.raw_files()
        return dict(zip(files, fetch(list(files.values()), data_dir, download), strict=True))

    @abstractmethod
    def read(self, paths: dict[str, Path]) -> Store:
        """The store, from the paths of `raw_files`."""

    @contextmanager
    def reading(self, paths: dict[str, Path], key: str) -> Iterator[Path]:
        """Yield a raw file's path, and blame that file for whatever goes wrong with it."""
        try:
            yield paths[key]
        except MemoryError:
            raise
        except Exception as error:  # damaged pickles and archives raise nearly any type
            cause = error if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            raise UserError(
                f"{paths[key].name} is damaged or is another file ({cause}).\nMove it away to "
                f"have it downloaded again, or replace it with {self.raw_files()[key].address}"
            ) from error


def existing(path: Path, key: str, *, folder: bool = False) -> Path:
    """A user's file, or where that is allowed a `folder`."""
    if path.is_file() or (folder and path.is_dir()):
        return path
    if path.exists():
        raise UserError(f"{key} must be a file, and {path} is not.")
    beside = [each.name for each in path.parent.glob("*")]
    hint = choices(path.name, beside)
    raise UserError(f"There is no {path} ({key}). {hint if hint.startswith('Did') else ''}".strip())
