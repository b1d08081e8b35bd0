"""Train a language model on your own text in a minute, and see every number inside it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tokenglass.api import Model, load, train
    from tokenglass.compression.archive import compress, decompress
    from tokenglass.errors import TokenglassError
    from tokenglass.experiments.compare import compare
    from tokenglass.experiments.fitting import scaling_fit
    from tokenglass.experiments.sweep import scaling_check, scaling_run
    from tokenglass.text.reader import stories
    from tokenglass.text.tokenizer import Tokenizer
    from tokenglass.vectors.vectors import Vectors

__all__ = [
    "Model",
    "TokenglassError",
    "Tokenizer",
    "Vectors",
    "compare",
    "compress",
    "decompress",
    "load",
    "scaling_check",
    "scaling_fit",
    "scaling_run",
    "stories",
    "train",
]

# Each name is imported when first used, so that `--help` and the tokenizer never wait for JAX.
_HOMES = {
    "Model": "api",
    "TokenglassError": "errors",
    "Tokenizer": "text.tokenizer",
    "Vectors": "vectors.vectors",
    "compare": "experiments.compare",
    "compress": "compression.archive",
    "decompress": "compression.archive",
    "load": "api",
    "scaling_check": "experiments.sweep",
    "scaling_fit": "experiments.fitting",
    "scaling_run": "experiments.sweep",
    "stories": "text.reader",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tokenglass' has no attribute {name!r}")
    return getattr(import_module(f"tokenglass.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
