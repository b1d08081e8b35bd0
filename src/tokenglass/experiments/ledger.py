"""A sweep on disk: its table, and beside it the notes from which it can be continued."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from tokenglass.errors import TokenglassError, require
from tokenglass.experiments.law import FRESH_PASSES
from tokenglass.files import locked, require_new, require_writable, write_text
from tokenglass.results.scaling import Run
from tokenglass.text.tables import Record, format_table

VERSION = 1  # of the notes, and of the grid and the recipe, since runs under two do not mix
DEFAULTS = {"merges": 0, "passes": float(FRESH_PASSES), "seed": 0}
COLUMNS = ("params", "tokens", "loss", "compute", "passes", "width", "steps", "seconds")


@dataclass
class Ledger:
    fingerprint: str
    sources: dict[str, Any]  # where to find the text again
    choices: dict[str, Any]  # merges, passes and seed
    shortest: int  # run, in tokens
    seconds: float  # allowed
    spent: float = 0.0
    rows: list[Record] = field(default_factory=list)
    checks: list[Record] = field(default_factory=list)  # kept out of the table, and so of the fit

    @classmethod
    def load(cls, table: Path) -> Self | None:
        notes = notes_of(table)
        if not notes.exists():
            require_new(table, "choose another --out")
            return None
        try:
            stored = json.loads(notes.read_text(encoding="utf-8"))
            is_newer = stored.pop("version") > VERSION
            ledger = None if is_newer else cls(**stored)
            if ledger:
                ledger._check_types()
        except ValueError, TypeError, KeyError, AttributeError:
            raise TokenglassError(
                f"{notes} is damaged, so the sweep cannot go on: choose another --out. "
                "`scaling fit` still reads its table."
            ) from None
        require(ledger, f"{notes} is from a newer tokenglass: upgrade, or choose another --out.")
        return ledger

    def require_same(self, table: Path, fingerprint: str, choices: dict[str, Any]) -> None:
        require(
            fingerprint == self.fingerprint,
            f"{table} is a sweep of another text: give that text, or choose another --out.",
        )
        for name, kept in self.choices.items():
            require(
                choices[name] == kept,
                f"{table} is a sweep with --{name} {kept:g}: give that, or choose another --out.",
            )

    def require_untouched(self, table: Path) -> None:
        """The notes are written first, so after a crash the table may be a run behind."""
        ours = [format_table(rows).encode() for rows in (self.rows, self.rows[:-1])]
        require(
            not table.exists() or table.read_bytes() in ours,
            f"{table} has been edited, and will not be overwritten: rename it, and the sweep will "
            "write its own table again.",
        )

    def save(self, table: Path) -> None:
        write_text(notes_of(table), json.dumps({"version": VERSION} | asdict(self), indent=1))

    def save_table(self, table: Path) -> None:
        self.require_untouched(table)
        if self.rows:
            write_text(table, format_table(self.rows))

    def _check_types(self) -> None:
        numbers = [
            self.shortest,
            self.seconds,
            self.spent,
            *map(self.choices.__getitem__, DEFAULTS),
        ]
        numbers += [row[name] for row in self.rows + self.checks for name in COLUMNS]
        if not all(isinstance(n, int | float) for n in numbers) or "paths" not in self.sources:
            raise TypeError


def as_run(row: Record) -> Run:
    return Run(*(row[name] for name in COLUMNS[:5]))


def notes_of(table: Path) -> Path:
    return table.with_suffix(".sweep.json")


@contextmanager
def sole_use(table: Path) -> Iterator[None]:
    require_writable(table)
    table.parent.mkdir(parents=True, exist_ok=True)
    refusal = f"Another command is working on {table}: wait for it, or choose another --out."
    lock = locked(table.with_name(f".{table.name}.lock"), refusal)
    try:
        yield
    finally:
        lock.release()
