"""Everything that it takes to turn text into predictions."""

from typing import NamedTuple

from tokenglass.model.config import Config
from tokenglass.model.weights import Weights
from tokenglass.text.vocabulary import Vocabulary


class LanguageModel(NamedTuple):
    config: Config
    weights: Weights
    tokenizer: Vocabulary
    family: str  # the `model_type` under which it is saved
