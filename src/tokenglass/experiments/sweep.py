"""`scaling run` and `scaling check`: finding a sweep, its text and its choices."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from tokenglass.errors import require
from tokenglass.experiments.grid import shortest_run
from tokenglass.experiments.ledger import DEFAULTS, Ledger, notes_of, sole_use
from tokenglass.experiments.sitting import Sitting
from tokenglass.experiments.trainer import Listener
from tokenglass.files import PathLike
from tokenglass.results.scaling import Sweep
from tokenglass.training.material import Material, name_of, read_material, sources_of
from tokenglass.training.settings import Settings

DEFAULT_SECONDS = 180.0


def scaling_run(
    *paths: PathLike,
    text: str | None = None,
    out: PathLike | None = None,
    seconds: float | None = None,
    resume: bool = False,
    merges: int | None = None,
    passes: float | None = None,
    seed: int | None = None,
    encoding: str | None = None,
    column: str | None = None,
    on_event: Listener = lambda _: None,
) -> Sweep:
    """Trains a grid of sizes and token counts, writes each run to `out`, and fits a law.

    Ctrl-C returns it as it stands, and the same call continues it. `seconds` counts every sitting.
    With `resume`, the text and the choices that are left out are the sweep's own.
    """
    began = time.perf_counter()
    settings = Settings(
        paths, text, encoding, column, out=out, seconds=seconds, seed=seed, merges=merges
    )
    require(passes is None or 0 < passes <= 1000, f"--passes is {passes}: use over 0, up to 1,000.")
    require(out or not resume, "--resume needs to know which sweep: add --out FILE.")
    given = settings.given("merges", "seed") | ({"passes": float(passes)} if passes else {})
    stored = Ledger.load(_table(out)) if out and resume else None
    choices = (stored.choices if stored else DEFAULTS) | given
    material = _read(settings, stored, on_event)
    fingerprint = material.fingerprint()
    allowed = seconds or DEFAULT_SECONDS
    new = Ledger(fingerprint, sources_of(settings), choices, shortest_run(allowed), allowed)
    mark = hashlib.sha256(f"{fingerprint} {choices} {new.shortest}".encode()).hexdigest()[:6]
    table = _table(out or Path("sweeps", f"{name_of(settings)}-{mark}.csv"))

    with sole_use(table):
        ledger = Ledger.load(table) or new
        ledger.seconds = seconds or ledger.seconds
        sitting = Sitting(table, ledger, material, choices, on_event, began)
        with suppress(KeyboardInterrupt):
            return sitting.fill()
        return sitting.result(finished=False)


def scaling_check(
    table: PathLike,
    *paths: PathLike,
    text: str | None = None,
    times: float = 4,
    on_event: Listener = lambda _: None,
) -> Sweep:
    """Predicts a run with `times` the compute of a sweep's largest, and then trains it."""
    table = _table(table)
    require(1.5 <= times <= 1000, f"--times is {times}: use a number from 1.5 to 1,000.")
    require(
        notes_of(table).exists(),
        f"{table} has no {notes_of(table).name} beside it: give a table that `scaling run` wrote.",
    )
    with sole_use(table):
        ledger = Ledger.load(table)
        assert ledger
        material = _read(Settings(paths, text), ledger, on_event)
        return Sitting(table, ledger, material, ledger.choices, on_event, 0).check(times)


def _table(out: PathLike) -> Path:
    require(Path(out).suffix.lower() == ".csv", f"A sweep is a table: end {out} in .csv.")
    return Path(out)


def _read(settings: Settings, stored: Ledger | None, on_event: Listener) -> Material:
    if stored:
        sources = stored.sources | settings.given("encoding", "column")
        if settings.paths or settings.text is not None:
            sources |= {"paths": settings.paths, "text": settings.text}
        else:
            require(
                "-" not in sources["paths"],
                "This sweep's text came from standard input or from text=: give it again.",
            )
        settings = Settings(**sources)
    material = read_material(settings)
    for notice in material.notices:
        on_event(notice)
    return material
