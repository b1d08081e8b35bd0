"""A run: a model folder, with the story of its training and the means to go on beside it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from tokenglass.errors import require
from tokenglass.files import (
    DRAFT,
    atomically,
    locked,
    require_new,
    require_writable,
    write_tensors,
    write_text,
)
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import by_name, nested_like
from tokenglass.results.training import Training
from tokenglass.store.damage import naming_damage, read_json
from tokenglass.store.folder import save_model
from tokenglass.store.weight_files import WEIGHTS, save_weights

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT = 1
RECORD, STATE, SNAPSHOTS, LOCK = "run.json", "training-state.safetensors", "snapshots", ".lock"


class Checkpoint(NamedTuple):
    model: LanguageModel  # what users open
    tensors: dict[str, Any]  # these and the notes are what resuming needs
    notes: dict[str, Any]
    record: Training


def require_new_run(run: Path) -> None:
    require_new(run, "choose another --out, or continue that run with --resume")
    require_writable(run)


def take_lock(run: Path) -> BaseFileLock:
    _require_state(run)
    require_writable(run / STATE)
    refusal = f"Another command is training {run}: wait for it to end, or stop it first."
    return locked(run / LOCK, refusal)


def unused_run(name: str) -> Path:
    """runs/book, or else runs/book-2, and so on."""
    run, number = Path("runs", name), 1
    while run.exists():
        number += 1
        run = Path("runs", f"{name}-{number}")
    return run


def save_checkpoint(run: Path, checkpoint: Checkpoint) -> None:
    """Each file is replaced whole. The state goes last, so that resuming mends any of the rest."""
    model, tensors, notes, record = checkpoint
    save_model_alone(run, model, record)
    about = {"job": notes, "record": _document(record)}
    write_tensors(run / STATE, by_name(jax.device_get(tensors)), about)


def save_model_alone(run: Path, model: LanguageModel, record: Training) -> None:
    save_weights(run / WEIGHTS, model)
    write_text(run / RECORD, json.dumps(_document(record), indent=1))


def _document(record: Training) -> dict[str, Any]:
    document = {"format": FORMAT} | record.to_json()
    del document["run"]  # the folder may be moved, or shared
    return document


def create_run(run: Path, checkpoint: Checkpoint) -> None:
    """The folder appears complete or not at all, and renaming cannot replace another run."""
    with atomically(run) as draft:
        save_model(draft, checkpoint.model)
        save_checkpoint(draft, checkpoint)
        require_new_run(run)
        if run.is_dir():
            run.rmdir()


def load_notes(run: Path) -> tuple[dict[str, Any], Training]:
    """A checkpoint without its tensors."""
    _require_state(run)
    with naming_damage(run / STATE), safe_open(run / STATE, "np") as state:
        about = json.loads(state.metadata()["tokenglass"])
        return about["job"], _record(run, about["record"])


def load_tensors(run: Path, like: dict[str, Any]) -> dict[str, Any]:
    with naming_damage(run / STATE):
        found = load_file(run / STATE)
        for name, expected in by_name(like).items():
            if found[name].shape != expected.shape or not np.isfinite(found[name]).all():
                raise ValueError(f"{name} does not fit the model")
        return nested_like(like, found)


def _require_state(run: Path) -> None:
    require(
        (run / STATE).is_file(),
        f"{run} is not a run that can be resumed, as it has no {STATE}: give the --out of an "
        "earlier `tokenglass train`, or start from its weights with --from.",
    )


def load_record(run: Path) -> Training | None:
    """How the model was trained, if it was trained here."""
    if not (run / RECORD).is_file():
        return None
    with naming_damage(run / RECORD):
        return _record(run, read_json(run / RECORD))


def _record(run: Path, document: dict[str, Any]) -> Training:
    require(
        document.pop("format") <= FORMAT, f"{run} is from a newer tokenglass: upgrade to open it."
    )
    return Training.from_json(document | {"run": str(run)})


def snapshot_file(run: Path, step: int) -> Path:
    return run / SNAPSHOTS / f"step-{step:06d}.safetensors"


def snapshot_steps(run: Path) -> list[int]:
    files = (run / SNAPSHOTS).glob("step-[0-9]*[0-9].safetensors")
    return sorted(int(file.stem.removeprefix("step-")) for file in files)


def forget_after(run: Path, last: int) -> None:
    """A run that was killed goes back to its checkpoint, and what came after did not happen."""
    for step in snapshot_steps(run):
        if step > last:
            snapshot_file(run, step).unlink()
    for draft in [*run.glob(f"{DRAFT}*"), *(run / SNAPSHOTS).glob(f"{DRAFT}*")]:
        draft.unlink()


def find_snapshot(run: Path, step: int) -> Path:
    steps = snapshot_steps(run)
    require(steps, f"{run} has no snapshots: leave out --snapshot, or use a run of your own.")
    require(step in steps, f"{run} has no snapshot at step {step}: choose one of {steps}.")
    return snapshot_file(run, step)
