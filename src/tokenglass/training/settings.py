"""What a user asks of training. Each field is a flag of `train` and a keyword of `tg.train`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from tokenglass.errors import require
from tokenglass.files import PathLike
from tokenglass.model.config import MOST_LAYERS, Biases, Mlp, Norm, NormPlace, Positions

Preset = Literal["auto", "scribe", "walkthrough"]
Optimiser = Literal["muon", "adam"]
Precision = Literal["bfloat16", "float32"]

DEFAULT_SECONDS = 60.0
TEXT = ("encoding", "column", "val", "val_fraction")
VOCABULARY = ("merges", "chars")
SHAPE = ("layers", "heads", "kv_heads", "width", "context")
SWITCHES = (
    "positions", "norm", "norm_gains", "norm_place", "embed_norm", "qk_norm",
    "mlp", "biases", "tied",
)  # fmt: skip
LEARNING = ("batch", "optimiser", "learning_rate", "dropout", "weight_decay", "head_start", "kin")
MACHINE = ("precision", "accumulate", "shard")  # these alone may change when a run is resumed


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the preset."""

    paths: Sequence[PathLike] = ()
    text: str | None = None
    encoding: str | None = None
    column: str | None = None
    val: PathLike | None = None
    val_fraction: float | None = None

    out: PathLike | None = None
    resume: bool = False
    from_: PathLike | None = None
    seconds: float | None = None
    steps: int | None = None
    seed: int | None = None

    preset: Preset | None = None
    merges: int | None = None
    chars: bool | None = None

    layers: int | None = None
    heads: int | None = None
    kv_heads: int | None = None
    width: int | None = None
    context: int | None = None

    positions: Positions | None = None
    norm: Norm | None = None
    norm_gains: bool | None = None
    norm_place: NormPlace | None = None
    embed_norm: bool | None = None
    qk_norm: bool | None = None
    mlp: Mlp | None = None
    biases: Biases | None = None
    tied: bool | None = None

    batch: int | None = None
    optimiser: Optimiser | None = None
    learning_rate: float | None = None
    dropout: float | None = None
    weight_decay: float | None = None
    head_start: bool | None = None
    kin: bool | None = None

    precision: Precision | None = None
    accumulate: int | None = None
    shard: bool | None = None
    coordinator: str | None = None
    hosts: int | None = None
    host_index: int | None = None

    def given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def __post_init__(self) -> None:
        def check(names: Sequence[str], holds: Any, remedy: str) -> None:
            for name, value in self.given(*names).items():
                require(holds(value), f"{flag(name)} is {value!r}: use {remedy}.")

        def whole(least: int) -> Any:
            return lambda value: type(value) is int and value >= least

        check(
            [*SHAPE, "steps", "batch", "accumulate", "hosts"], whole(1), "a whole number, 1 or more"
        )
        check(["merges", "seed", "host_index"], whole(0), "a whole number, 0 or more")
        check(["seconds", "learning_rate"], lambda value: 0 < value < math.inf, "more than 0")
        check(["dropout", "weight_decay"], lambda value: 0 <= value < 1, "0 or more, but under 1")
        check(["val_fraction"], lambda value: 0 < value < 1, "a number between 0 and 1")
        check(["layers"], lambda value: value <= MOST_LAYERS, f"1 to {MOST_LAYERS:,}")
        for name, kind in (("preset", Preset), ("optimiser", Optimiser), ("precision", Precision)):
            check([name], get_args(kind).__contains__, " or ".join(get_args(kind)))

        require(not (self.paths and self.text is not None), "Give paths or text=, not both.")
        require(not (self.chars and self.merges), "--chars makes no merges: leave out --merges.")
        require(
            self.val is None or self.val_fraction is None,
            "With --val nothing else is held out: leave out --val-fraction.",
        )
        require(self.out or not self.resume, "--resume needs to know which run: add --out RUN.")
        check(["host_index"], lambda index: index < (self.hosts or 0), "a number below --hosts")
        check(["coordinator"], _is_address, "HOST:PORT, with a port from 1 to 65535")
        require(self.hosts or not self.coordinator, "--coordinator needs --hosts: add how many.")
        fixed = self.given("preset", *VOCABULARY, *SHAPE[:-1], *SWITCHES)
        require(
            not (self.from_ and fixed),
            "--from keeps that model's shape and tokenizer: leave out "
            f"{', '.join(map(flag, fixed))}.",
        )


def _is_address(address: str) -> bool:
    host, _, port = address.rpartition(":")
    return bool(host) and port.isdecimal() and 0 < int(port) < 2**16


def flag(name: str) -> str:
    return "--" + name.strip("_").replace("_", "-")
