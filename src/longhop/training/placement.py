"""Which folder an experiment belongs in, and whether it may join what is there."""

from typing import NamedTuple

from longhop.data.store import Store
from longhop.errors import CodeChangedError
from longhop.run_folder import RunFolder
from longhop.training.experiment import Experiment
from longhop.training.pretrained import Pretrained


class Placement(NamedTuple):
    """The folder, and the inputs whose content its name depends on."""

    folder: RunFolder
    store: Store
    pretrained: Pretrained | None


def place(experiment: Experiment, store: Store | None = None) -> Placement:
    pretrained = Pretrained(path) if (path := experiment.run.pretrained) else None
    store = experiment.load_graphs() if store is None else store
    path = experiment.run_path(store, pretrained.digest() if pretrained else None)
    return Placement(RunFolder(path), store, pretrained)


def refuse_changed_code(experiment: Experiment, folder: RunFolder) -> None:
    """The other seeds count too: they are averaged with this one."""
    if experiment.run.reuse:
        return
    code = experiment.code_digest()
    for path in folder.path.parent.glob("seed*"):
        if (RunFolder(path).read_result() or {}).get("code_digest", code) != code:
            raise CodeChangedError(
                f"The code has changed since {path} was started. Choose a new name, or add "
                "reuse=true to skip, resume or add to its runs all the same."
            )
