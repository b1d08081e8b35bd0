"""Saves and loads a Hugging Face model folder, be it one of our runs or a pretrained model."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax
import numpy as np
from safetensors import SafetensorError, safe_open

from tokenglass.errors import TokenglassError, require
from tokenglass.files import write_tensors, write_text
from tokenglass.hardware import require_memory
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import across_cores
from tokenglass.model.weights import Weights, blueprint, by_name, count_weights, nested_like
from tokenglass.store import families, weight_names
from tokenglass.text import tokenizer_json
from tokenglass.text.pretrained import PretrainedTokenizer
from tokenglass.text.tokenizer import Tokenizer
from tokenglass.text.vocabulary import Vocabulary

WEIGHTS, SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
# Older checkpoints store the causal mask and the rotation speeds, which are not learned.
NOT_WEIGHTS = re.compile(r".*\.(attn\.bias|attn\.masked_bias|rotary_emb\.inv_freq)")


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


def save_weights(file: Path, model: LanguageModel) -> None:
    ours = by_name(jax.device_get(model.weights))
    layout = weight_names.layout(families.FAMILIES[model.family].names, list(ours))
    tensors = {
        stored.name: weight_names.to_theirs(model.config, stored, [ours[name] for name in names])
        for stored, names in layout.items()
    }
    write_tensors(file, tensors)


def load_model(folder: Path, weights_file: Path | None = None) -> LanguageModel:
    """The model in `folder`; with `weights_file`, as it was at that snapshot."""
    require(
        (folder / "config.json").is_file(),
        f"{folder} is not a run or a model, as it has no config.json: give the folder that "
        "`tokenglass train` printed, or a hub name such as openai-community/gpt2.",
    )
    fields = read_json(folder / "config.json")
    config = checked_config(fields)
    files = [weights_file] if weights_file else _weight_files(folder)
    weights = _load_weights(files, config, fields["model_type"])
    return LanguageModel(config, weights, _load_tokenizer(folder, fields), fields["model_type"])


def checked_config(fields: dict[str, Any]) -> Config:
    """Refuses a model that we could not run, before any of its weights are fetched or read."""
    config = families.read_config(fields)
    weights = count_weights(config)
    require_memory(5 * weights, f"A model of {weights:,} weights", "choose a smaller one")
    return config


def read_json(file: Path) -> dict[str, Any]:
    with naming_damage(file):
        return dict(json.loads(file.read_bytes()))


@contextmanager
def naming_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except TokenglassError:
        raise
    except (ValueError, KeyError, TypeError, SafetensorError, FileNotFoundError) as error:
        raise TokenglassError(
            f"{file} is missing or damaged ({error}): restore it, or fetch or train it again."
        ) from None


def _weight_files(folder: Path) -> list[Path]:
    if (folder / WEIGHTS).is_file():
        return [folder / WEIGHTS]
    if (folder / SHARD_INDEX).is_file():
        with naming_damage(folder / SHARD_INDEX):
            shards = read_json(folder / SHARD_INDEX)["weight_map"].values()
        return [folder / Path(shard).name for shard in sorted(set(shards))]
    require(
        not any(file.suffix in (".bin", ".pt", ".pth", ".ckpt") for file in folder.iterdir()),
        f"{folder} has only pickled weights, which can run code when opened: "
        "convert them to safetensors.",
    )
    raise TokenglassError(f"{folder} has no {WEIGHTS}: restore it, or fetch or train it again.")


def _load_weights(files: list[Path], config: Config, family: str) -> Weights:
    plan = blueprint(config)
    shapes = {name: weight.shape for name, weight in by_name(plan).items()}
    layout = weight_names.layout(families.FAMILIES[family].names, list(shapes))
    found: dict[str, tuple[Path, str]] = {}
    for file in files:
        with naming_damage(file), safe_open(file, "np") as tensors:
            found |= {_bare(name): (file, name) for name in tensors.keys()}  # noqa: SIM118

    def read(name: str) -> np.ndarray:
        file, spelling = found[_bare(name)]
        with naming_damage(file), safe_open(file, "np") as tensors:
            kind = tensors.get_slice(spelling).get_dtype()
            require(
                kind in ("F32", "F16", "BF16"),
                f"{spelling} is stored as {kind}: use a model with 16- or 32-bit floats.",
            )
            return tensors.get_tensor(spelling)

    def convert(stored: weight_names.Stored) -> dict[str, jax.Array]:
        tensor, names = read(stored.name), layout[stored]
        expected = weight_names.their_shape(stored, [shapes[name] for name in names])
        require(
            tensor.shape == expected,
            f"{stored.name} has the shape {tensor.shape}, but config.json implies {expected}: "
            "use the config that came with these weights.",
        )
        parts = weight_names.to_ours(
            config, stored, tensor.astype(np.float32, copy=False), len(names)
        )
        return dict(zip(names, jax.device_put(parts), strict=True))

    wanted = {_bare(stored.name): stored.name for stored in layout}
    missing = sorted(wanted[name] for name in wanted.keys() - found.keys())
    _require_none(missing, f"{files[0].parent} lacks")
    named = {name: array for part in across_cores(convert, layout) for name, array in part.items()}

    def is_repeat(name: str) -> bool:  # some tied models store their one table twice
        return name == "lm_head.weight" and np.array_equal(read(name), named["embed"])

    unused = found.keys() - wanted.keys()
    surplus = [name for name in unused if not NOT_WEIGHTS.fullmatch(name) and not is_repeat(name)]
    _require_none(sorted(found[name][1] for name in surplus), f"{files[0].parent} has the surplus")
    return nested_like(plan, named)


def _bare(name: str) -> str:
    """A model saved without its output layer has no prefix on its names."""
    return name.removeprefix("transformer.").removeprefix("model.")


def _require_none(tensors: list[str], complaint: str) -> None:
    more = f" and {len(tensors) - 1} more" if len(tensors) > 1 else ""
    require(
        not tensors,
        f"{complaint} tensor {''.join(tensors[:1])}{more}: use weights and a config.json that "
        "belong together.",
    )


def _load_tokenizer(folder: Path, fields: dict[str, Any]) -> Vocabulary:
    file = folder / "tokenizer.json"
    require(file.is_file(), f"{folder} has no tokenizer.json: save the tokenizer there too.")
    if tokenizer_json.is_ours(file):
        tokenizer: Vocabulary = Tokenizer.load(file)
    else:
        tokenizer = PretrainedTokenizer(
            folder, fields.get("bos_token_id"), fields.get("eos_token_id")
        )
    needed = max(tokenizer.vocab_size, tokenizer.start_id + 1)
    require(
        needed <= fields["vocab_size"],
        f"The tokenizer and start token in {folder} need {needed:,} ids, but the model has "
        f"{fields['vocab_size']:,}: use the tokenizer and config that came with it.",
    )
    return tokenizer
