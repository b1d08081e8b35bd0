"""Saves and loads a Hugging Face model folder, be it one of our runs or a pretrained model."""

import json
from pathlib import Path
from typing import Any

from tokenglass.errors import require
from tokenglass.files import write_text
from tokenglass.hardware import require_memory
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import count_weights
from tokenglass.store import families
from tokenglass.store.damage import naming_damage, read_json, require_token_ids
from tokenglass.store.weight_files import WEIGHTS, find_weights, load_weights, save_weights
from tokenglass.text import tokenizer_json
from tokenglass.text.pretrained import PretrainedTokenizer
from tokenglass.text.tokenizer import Tokenizer
from tokenglass.text.vocabulary import Vocabulary


def save_model(folder: Path, model: LanguageModel) -> None:
    tokenizer = model.tokenizer
    ends = tokenizer.end_ids
    fields = families.write_config(model.config, model.family) | {
        "bos_token_id": tokenizer.start_id,
        "eos_token_id": ends[0] if len(ends) == 1 else ends,
        "pad_token_id": None,
    }
    write_text(folder / "config.json", json.dumps(fields, indent=2))
    tokenizer.save_beside_model(folder, model.config.context)
    save_weights(folder / WEIGHTS, model)


def load_model(folder: Path, weights_file: Path | None = None) -> LanguageModel:
    """The model in `folder`; with `weights_file`, as it was at that snapshot."""
    require(
        (folder / "config.json").is_file(),
        f"{folder} is not a run or a model, as it has no config.json: give the folder that "
        "`tokenglass train` printed, or a hub name such as openai-community/gpt2.",
    )
    config, fields = read_config(folder / "config.json")
    tokenizer, family = _load_tokenizer(folder, fields), fields["model_type"]
    files = [weights_file] if weights_file else find_weights(folder)
    return LanguageModel(config, load_weights(files, config, family), tokenizer, family)


def read_config(file: Path) -> tuple[Config, dict[str, Any]]:
    """Refuses a model that we could not run, before any of its weights are fetched or read."""
    fields = read_json(file)
    with naming_damage(file):
        config = families.read_config(fields)
        require_token_ids(fields)
    weights = count_weights(config)
    require_memory(5 * weights, f"A model of {weights:,} weights", "choose a smaller one")
    return config, fields


def _load_tokenizer(folder: Path, fields: dict[str, Any]) -> Vocabulary:
    file = folder / "tokenizer.json"
    require(file.is_file(), f"{folder} has no tokenizer.json: save the tokenizer there too.")
    with naming_damage(file):
        if is_ours := tokenizer_json.is_ours(file):
            tokenizer: Vocabulary = Tokenizer.load(file)
        else:
            start, ends = fields.get("bos_token_id"), fields.get("eos_token_id")
            tokenizer = PretrainedTokenizer(folder, start, ends)
    needed = max(tokenizer.vocab_size, tokenizer.start_id + 1)
    require(
        # Other models may have spare rows.
        needed == fields["vocab_size"] if is_ours else needed <= fields["vocab_size"],
        f"The tokenizer and start token in {folder} need {needed:,} ids, but the model has "
        f"{fields['vocab_size']:,}: use the tokenizer and config that came with it.",
    )
    return tokenizer
