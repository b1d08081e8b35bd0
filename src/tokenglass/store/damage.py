"""Tells a damaged file of a model's folder from a sound one, and names it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from tokenglass.errors import TokenglassError, require
from tokenglass.model.config import MOST_LAYERS, Config

# What code raises when it takes a file's shape on trust.
SYMPTOMS = (
    ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError,
    FileNotFoundError, SafetensorError,
)  # fmt: skip


@contextmanager
def naming_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except TokenglassError:
        raise
    except SYMPTOMS as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise TokenglassError(
            f"{file} is missing or damaged ({cause}): restore it, or fetch or train it again."
        ) from None


def read_json(file: Path) -> dict[str, Any]:
    with naming_damage(file):
        document = json.loads(file.read_bytes())
        if not isinstance(document, dict):
            raise ValueError("it holds no JSON object")
        return document


def sound_config(**settings: Any) -> Config:
    """A Config from a file, which may hold anything. Config's own complaints are about flags."""
    for name, value in settings.items():
        if not _is_sound(Config.__annotations__[name], name, value):
            raise ValueError(f"it gives {name} as {value!r}")
    require(
        settings["layers"] <= MOST_LAYERS,
        f"config.json gives {settings['layers']:,} blocks: use a model with up to {MOST_LAYERS:,}.",
    )
    try:
        return Config(**settings)
    except TokenglassError as error:
        raise ValueError(str(error).removeprefix("--").partition(": ")[0]) from None


def require_token_ids(fields: dict[str, Any]) -> None:
    start, ends = fields.get("bos_token_id"), fields.get("eos_token_id")
    given = [token for token in (start, ends) if token is not None]
    for token in [*given[:-1], *ends] if isinstance(ends, list) else given:
        if type(token) is not int or not 0 <= token < 2**31:
            raise ValueError(f"it gives a start or end token as {token!r}")


def _is_sound(kind: object, name: str, value: Any) -> bool:
    if kind is int:
        return type(value) is int and 0 < value < 2**31
    if kind is float:
        return type(value) in (int, float) and 0 < value < 1e30
    if kind is bool:
        return value in (True, False)
    if name == "rotary_stretch" and value is not None:
        return all(_is_sound(float, name, number) for number in value)
    return True
