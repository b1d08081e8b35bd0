"""The shape of a model, and the switches that choose among its textbook variants."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from tokenglass.errors import require

Positions = Literal["learned", "rotary", "none"]
Norm = Literal["layer", "rms"]
NormPlace = Literal["before", "after"]
Mlp = Literal["relu", "relu2", "gelu", "gelu_erf", "gated"]
Biases = Literal["none", "qkv", "attention", "mlp", "all"]

MOST_LAYERS = 1000


class RotaryStretch(NamedTuple):
    """How Llama 3 slows its slowest rotations, to reach past the context it was first taught."""

    factor: float
    low_freq_factor: float
    high_freq_factor: float
    original_max_position_embeddings: int


@dataclass(frozen=True)
class Config:
    """The defaults are GPT-2's choices."""

    vocab_size: int
    context: int
    layers: int
    width: int
    heads: int
    kv_heads: int  # fewer than `heads`: a group of query heads shares its keys and values
    head_width: int
    mlp_width: int
    positions: Positions = "learned"
    norm: Norm = "layer"
    norm_gains: bool = True
    norm_place: NormPlace = "before"
    embed_norm: bool = False
    qk_norm: bool = False
    mlp: Mlp = "gelu"
    biases: Biases = "all"
    tied: bool = True  # the embedding table also turns the last vector into logits
    norm_eps: float = 1e-5
    rotary_base: float = 10_000.0
    rotary_stretch: RotaryStretch | None = None

    @property
    def output_table(self) -> str:
        """The name of the weights that turn the last vector into logits."""
        return "embed" if self.tied else "unembed"

    def __post_init__(self) -> None:
        for name, kind in Config.__annotations__.items():
            value, flag = getattr(self, name), "--" + name.replace("_", "-")
            if kind is int:
                require(type(value) is int and value > 0, f"{flag} is {value}: use 1 or more.")
            if kind in (Positions, Norm, NormPlace, Mlp, Biases):
                choices = get_args(kind)
                require(value in choices, f"{flag} is {value!r}: use {', '.join(choices)}.")
        require(self.context >= 2, "--context is 1: a model needs room for 2 tokens or more.")
        require(
            self.heads % self.kv_heads == 0,
            f"{self.heads} heads cannot share {self.kv_heads} key/value heads evenly: "
            "choose a --kv-heads that divides --heads.",
        )
        require(
            self.positions != "rotary" or self.head_width % 2 == 0,
            f"Rotary positions turn pairs of numbers, but each head has {self.head_width}: "
            "choose a --width that is a multiple of twice --heads.",
        )
