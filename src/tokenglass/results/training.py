"""What training reports, as it goes and when it ends."""

from dataclasses import dataclass, replace
from typing import Any, Self

from tokenglass.results.base import Picture, Result


@dataclass(frozen=True)
class Started(Result):
    """An event: the text is read and the model is built."""

    run: str
    tokens: int  # to learn from
    vocab_size: int
    params: int
    layers: int
    heads: int
    width: int
    context: int
    platform: str  # "cpu" or "gpu"
    devices: int
    hosts: int


@dataclass(frozen=True)
class Stepped(Result):
    """An event: one more batch is learned."""

    step: int
    progress: float  # from 0 to 1
    loss: float  # nats a token, on that batch
    tokens_per_second: float


@dataclass(frozen=True)
class Reading(Result):
    """An event, and a point on the loss curve. Losses are in nats a token."""

    step: int
    seconds: float
    train_loss: float  # the mean over the latest batches, dropout included
    val_loss: float  # on a fixed sample of the held-out text
    val_bits_per_char: float
    sample: str  # what the model writes from nothing, always with the same seed


@dataclass(frozen=True)
class Baseline(Result):
    """What the held-out text costs without a model."""

    name: str
    bits_per_char: float
    bits_per_byte: float


@dataclass(frozen=True)
class Training(Picture):
    """A run so far. The `val_` figures are on the whole held-out text, and None mid-run."""

    run: str
    params: int
    vocab_size: int
    symbols: int  # the tokens that uniform guessing chooses among
    ln_vocab: float  # the loss of a model that knows nothing
    recipe: dict[str, Any]
    val_tokens: int
    val_chars: int
    val_bytes: int
    baselines: list[Baseline]
    metrics: list[Reading]
    snapshots: list[int]
    repeated_chars: int = 0  # removed before the text was split
    val_overlap: float = 0.0  # the share of a --val text that the training text has too
    steps: int = 0
    kept_step: int | None = None  # whose weights the run holds, if later ones were worse
    passes: float = 0.0
    seconds: float = 0.0
    tokens_per_second: float = 0.0  # of the steps alone
    finished: bool = False
    val_loss: float | None = None  # nats a token
    val_perplexity: float | None = None
    val_bits_per_char: float | None = None
    val_bits_per_byte: float | None = None
    sample: str = ""

    def unfinished(self) -> Self:
        """Without the final figures, which more steps would make untrue."""
        blank: dict[str, Any] = dict.fromkeys(
            ("val_loss", "val_perplexity", "val_bits_per_char", "val_bits_per_byte", "kept_step")
        )
        return replace(self, finished=False, sample="", **blank)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        lists: dict[str, Any] = {
            "baselines": [Baseline(**baseline) for baseline in fields["baselines"]],
            "metrics": [Reading(**reading) for reading in fields["metrics"]],
        }
        return cls(**fields | lists)
