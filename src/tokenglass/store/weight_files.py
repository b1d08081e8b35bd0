"""A model's weights in safetensors files, under the names that its family gives them."""

import re
from pathlib import Path

import jax
import numpy as np
from safetensors import safe_open

from tokenglass.errors import TokenglassError, require
from tokenglass.files import write_tensors
from tokenglass.model.config import Config
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import across_cores
from tokenglass.model.weights import Weights, blueprint, by_name, nested_like
from tokenglass.store import weight_names
from tokenglass.store.damage import naming_damage, read_json
from tokenglass.store.families import FAMILIES

WEIGHTS, SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
SHARD = re.compile(r"[\w. -]{1,100}\.safetensors")
# Older checkpoints store the causal mask and the rotation speeds, which are not learned.
NOT_WEIGHTS = re.compile(r".*\.(attn\.bias|attn\.masked_bias|rotary_emb\.inv_freq)")
LARGEST_WEIGHT = 1e10


def save_weights(file: Path, model: LanguageModel) -> None:
    ours = by_name(jax.device_get(model.weights))
    layout = weight_names.layout(FAMILIES[model.family].names, list(ours))
    tensors = {
        stored.name: weight_names.to_theirs(model.config, stored, [ours[name] for name in names])
        for stored, names in layout.items()
    }
    write_tensors(file, tensors)


def expected_files(folder: Path) -> list[Path]:
    """The one file of weights, or the shards that the index lists. They may not be there."""
    if (folder / WEIGHTS).is_file() or not (folder / SHARD_INDEX).is_file():
        return [folder / WEIGHTS]
    with naming_damage(folder / SHARD_INDEX):
        shards = sorted(set(read_json(folder / SHARD_INDEX)["weight_map"].values()))
        if not shards or not all(map(SHARD.fullmatch, shards)):
            raise ValueError("it does not list safetensors files in its own folder")
    return [folder / shard for shard in shards]


def find_weights(folder: Path) -> list[Path]:
    files = expected_files(folder)
    if missing := [file.name for file in files if not file.is_file()]:
        pickled = any(file.suffix in (".bin", ".pt", ".pth", ".ckpt") for file in folder.iterdir())
        raise TokenglassError(
            f"{folder} has only pickled weights, which can run code when opened: convert them to "
            "safetensors."
            if pickled and missing == [WEIGHTS]
            else f"{folder} has no {missing[0]}: restore it, or fetch or train it again."
        )
    return files


def load_weights(files: list[Path], config: Config, family: str) -> Weights:
    """A run that is training may replace its file meanwhile, and two checkpoints must not mix."""

    def stamps() -> list[tuple[int, int]]:
        return [(status.st_ino, status.st_mtime_ns) for status in map(Path.stat, files)]

    while True:
        before, weights = stamps(), _read_weights(files, config, family)
        if stamps() == before:
            return weights


def _read_weights(files: list[Path], config: Config, family: str) -> Weights:
    plan = blueprint(config)
    shapes = {name: weight.shape for name, weight in by_name(plan).items()}
    layout = weight_names.layout(FAMILIES[family].names, list(shapes))
    found: dict[str, tuple[Path, str]] = {}
    for file in files:
        with naming_damage(file), safe_open(file, "np") as tensors:
            found |= {_bare(name): (file, name) for name in tensors.keys()}  # noqa: SIM118

    def convert(stored: weight_names.Stored) -> dict[str, jax.Array]:
        names, (file, spelling) = layout[stored], found[_bare(stored.name)]
        tensor = _read_tensor(file, spelling)
        expected = weight_names.their_shape(stored, [shapes[name] for name in names])
        require(
            tensor.shape == expected,
            f"{stored.name} in {file} has the shape {tensor.shape}, but config.json implies "
            f"{expected}: use the config that came with these weights.",
        )
        parts = weight_names.to_ours(config, stored, tensor, len(names))
        return dict(zip(names, jax.device_put(parts), strict=True))

    wanted = {_bare(stored.name): stored.name for stored in layout}
    missing = sorted(wanted[name] for name in wanted.keys() - found.keys())
    _require_none(missing, f"{files[0].parent} lacks")
    named = {name: array for part in across_cores(convert, layout) for name, array in part.items()}

    def is_repeat(name: str) -> bool:  # some tied models store their one table twice
        return name == "lm_head.weight" and np.array_equal(
            _read_tensor(*found[name]), named["embed"]
        )

    unused = found.keys() - wanted.keys()
    surplus = [name for name in unused if not NOT_WEIGHTS.fullmatch(name) and not is_repeat(name)]
    _require_none(sorted(found[name][1] for name in surplus), f"{files[0].parent} has the surplus")
    return nested_like(plan, named)


def _read_tensor(file: Path, name: str) -> np.ndarray:
    """Opens the file anew, since all that has been read of an open one stays in memory."""
    with naming_damage(file), safe_open(file, "np") as tensors:
        kind = tensors.get_slice(name).get_dtype()
        require(
            kind in ("F32", "F16", "BF16"),
            f"{name} in {file} is stored as {kind}: use a model with 16- or 32-bit floats.",
        )
        tensor = tensors.get_tensor(name).astype(np.float32, copy=False)
        if not -LARGEST_WEIGHT < tensor.min(initial=0) <= tensor.max(initial=0) < LARGEST_WEIGHT:
            raise ValueError(f"{name} holds NaN, or a number too large to be a weight")
        return tensor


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
