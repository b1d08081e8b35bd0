"""A run: a model folder, with the story of its training and the means to go on beside it."""

import json
from pathlib import Path
from typing import Any

import jax
import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from tokenglass.errors import require
from tokenglass.files import atomically, require_new, write_tensors, write_text
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import by_name
from tokenglass.results.training import Training
from tokenglass.store import folder

FORMAT = 1
RECORD, STATE, SNAPSHOTS = "run.json", "training-state.safetensors", "snapshots"


def require_new_run(run: Path) -> None:
    require_new(run, "choose another --out, or continue that run with --resume")


def unused_run(name: str) -> Path:
    """runs/book, or else runs/book-2, and so on."""
    run, number = Path("runs", name), 1
    while run.exists():
        number += 1
        run = Path("runs", f"{name}-{number}")
    return run


def save_checkpoint(
    run: Path, model: LanguageModel, optimiser: Any, job: dict[str, Any], record: Training
) -> None:
    """Every file is replaced whole, and the state file alone is enough to resume from."""
    document = {"format": FORMAT} | record.to_json()
    del document["run"]  # the folder may be moved, or shared
    tensors = by_name(jax.device_get({"weights": model.weights, "optimiser": optimiser}))
    write_tensors(run / STATE, tensors, {"job": job, "record": document})
    folder.save_weights(run / folder.WEIGHTS, model)
    write_text(run / RECORD, json.dumps(document, indent=1))


def create_run(
    run: Path, model: LanguageModel, optimiser: Any, job: dict[str, Any], record: Training
) -> None:
    """The folder appears complete or not at all, and renaming cannot replace another run."""
    with atomically(run) as draft:
        folder.save_model(draft, model)
        save_checkpoint(draft, model, optimiser, job, record)
        require_new_run(run)
        if run.is_dir():
            run.rmdir()


def load_checkpoint(run: Path) -> tuple[dict[str, np.ndarray], dict[str, Any], Training]:
    """The tensors, the job's own notes and the record, as `save_checkpoint` had them."""
    notes, record = load_notes(run)
    with folder.naming_damage(run / STATE):
        return load_file(run / STATE), notes, record


def load_notes(run: Path) -> tuple[dict[str, Any], Training]:
    """A checkpoint without its tensors."""
    require(
        (run / STATE).is_file(),
        f"{run} is not a run that can be resumed, as it has no {STATE}: give the --out of an "
        "earlier `tokenglass train`, or start from its weights with --from.",
    )
    with folder.naming_damage(run / STATE), safe_open(run / STATE, "np") as state:
        notes = json.loads(state.metadata()["tokenglass"])
        return notes["job"], _record(run, notes["record"])


def load_record(run: Path) -> Training | None:
    """How the model was trained, if it was trained here."""
    if not (run / RECORD).is_file():
        return None
    with folder.naming_damage(run / RECORD):
        return _record(run, folder.read_json(run / RECORD))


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


def drop_snapshots_after(run: Path, last: int) -> None:
    """A run that was killed goes back to its checkpoint, and what came after did not happen."""
    for step in snapshot_steps(run):
        if step > last:
            snapshot_file(run, step).unlink()


def find_snapshot(run: Path, step: int) -> Path:
    steps = snapshot_steps(run)
    require(steps, f"{run} has no snapshots: leave out --snapshot, or use a run of your own.")
    require(step in steps, f"{run} has no snapshot at step {step}: choose one of {steps}.")
    return snapshot_file(run, step)
