"""Scoring a stored run again."""

from collections.abc import Sequence

from longhop.run_folder import RunFolder
from longhop.training.checkpoints import read_checkpoint
from longhop.training.module import Learner
from longhop.training.reopening import reopen
from longhop.training.trainer import make_trainer


def evaluate(folder: RunFolder, settings: Sequence[tuple[str, object]] = ()) -> dict[str, object]:
    """The metric's name, and best.ckpt's score on the whole validation and test splits."""
    checkpoint = read_checkpoint(folder.best_checkpoint)
    experiment, store = reopen(checkpoint, settings)
    learner = Learner(experiment, store)
    learner.load_state_dict(checkpoint["state_dict"])
    trainer = make_trainer(experiment, folder.path)
    scores: dict[str, object] = {"metric": learner.task.metric_name}
    for split, score in ("val", trainer.validate), ("test", trainer.test):
        score(learner, datamodule=learner.data(), verbose=False)
        scores[split] = learner.score
    return scores
