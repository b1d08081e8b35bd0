"""Finds the folder behind MODEL: a path, or a name on the Hugging Face hub."""

import re
from pathlib import Path

from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.store.folder import read_config
from tokenglass.store.weight_files import SHARD_INDEX, WEIGHTS, expected_files

HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
LONGEST_WAIT = 86_400  # seconds. Mirrors advise a timeout of decades, which overflows the system's


def find_model(model: PathLike, revision: str | None = None) -> Path:
    """With a `revision`, the name is one on the hub, whatever folders there are here."""
    path = Path(model)
    if path.exists() and not revision:
        return path
    # A mistyped runs/book is a missing folder, and its name is nobody else's business.
    is_local = len(path.parts) > 1 and (path.parent.is_dir() or path.parts[0] == "runs")
    require(
        isinstance(model, str) and HUB_NAME.fullmatch(model) and (revision or not is_local),
        f"{model} does not exist: give the folder of a run, or a hub name such as "
        "openai-community/gpt2.",
    )
    return _cached(str(model), revision) or _download(str(model), revision)


def _cached(name: str, revision: str | None) -> Path | None:
    """The cached copy, if it is whole. It is used without asking the hub, so it works offline."""
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except errors.HFValidationError:
        raise TokenglassError(
            f"{name} does not exist here, and cannot be a name on the hub: check it."
        ) from None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    needed = [*expected_files(folder), folder / "tokenizer.json"]
    return folder if all(file.is_file() for file in needed) else None


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import constants, errors, hf_hub_download

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)

    def fetch(file: str) -> Path | None:
        try:
            return Path(hf_hub_download(name, file, revision=revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except (OSError, errors.EntryNotFoundError, errors.HFValidationError) as error:
            raise TokenglassError(
                f"{name} is not a folder here, and the hub did not give its {file} "
                f"({type(error).__name__}): check the name, the connection, and for a gated "
                "model `hf auth login`."
            ) from None

    config = fetch("config.json")
    if config is None:
        raise TokenglassError(
            f"{name} is not a folder here, nor a model on the hub: check the name."
        )
    read_config(config)
    fetch("tokenizer_config.json")
    require(fetch("tokenizer.json"), f"{name} has no tokenizer.json: choose a model that has one.")
    if not fetch(WEIGHTS):
        require(
            fetch(SHARD_INDEX),
            f"{name} has no safetensors, and pickled weights can run code when opened: "
            "choose a model that has safetensors.",
        )
        for shard in expected_files(config.parent):
            fetch(shard.name)
    return config.parent
