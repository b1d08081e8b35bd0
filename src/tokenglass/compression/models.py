"""What an archive keeps of its model, and how the model is found again."""

from pathlib import Path
from typing import NamedTuple

from tokenglass.compression.format import Header, expect
from tokenglass.compression.packing import FINGERPRINT, BareModel
from tokenglass.compression.predictor import Predictor
from tokenglass.compression.streams import StreamCoder
from tokenglass.errors import TokenglassError, require
from tokenglass.files import PathLike
from tokenglass.model.exact.weights import require_sound
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import keep_compiled_code
from tokenglass.model.weights import count_weights
from tokenglass.results.compression import Holds
from tokenglass.store.folder import load_model
from tokenglass.store.hub import HUB_NAME, find_model
from tokenglass.text.vocabulary import Vocabulary

Named = PathLike | LanguageModel

REVISION = 20  # bytes of a commit's hash


class Kept(NamedTuple):
    coder: StreamCoder
    holds: Holds
    section: bytes  # for the archive's header
    weighs: int  # bytes, in the archive or else on disk


def keep(model: Named, fingerprint: bool) -> Kept:
    loaded, folder = _load(model)
    require_sound(loaded.weights)
    bare = BareModel.of(loaded)
    is_hub = folder is not None and folder != Path(str(model))
    if not (is_hub or fingerprint):
        packed = bare.pack()
        coder = _coder(BareModel.unpack(packed), loaded.tokenizer)
        return Kept(coder, "weights", packed, len(packed))

    coder, weighs = _coder(bare, loaded.tokenizer), 4 * count_weights(loaded.config)
    if folder:
        files = (*folder.glob("model*.safetensors"), folder / "tokenizer.json")
        weighs = sum(file.stat().st_size for file in files)
    if folder and is_hub:  # the hub's cache names each folder after its revision
        pin = bytes.fromhex(folder.name) + str(model).encode()
        return Kept(coder, "name", bare.fingerprint() + pin, weighs)
    return Kept(coder, "fingerprint", bare.fingerprint(), weighs)


def reopen(header: Header, model: Named | None, archive: str) -> StreamCoder:
    if header.holds == "weights":
        keep_compiled_code()
        return _coder(BareModel.unpack(header.model))
    wanted, revision = "the run or the model that it was made with", None
    if header.holds == "name":
        name, revision = pinned(header)
        wanted = f"a copy of {name} at revision {revision}"
        model, revision = (name, revision) if model in (None, name) else (model, None)
    if model is None:
        raise TokenglassError(f"{archive} does not hold its model: give --model, with {wanted}.")
    bare = BareModel.of(_load(model, revision)[0])
    require(
        bare.fingerprint() == header.model[:FINGERPRINT],
        f"This is the wrong model for {archive}, or it has changed since: give --model, with "
        f"{wanted}.",
    )
    return _coder(bare)


def pinned(header: Header) -> tuple[str, str]:
    """A hub model's name and revision."""
    pin = header.model[FINGERPRINT:]
    name = pin[REVISION:].decode(errors="replace")
    expect(HUB_NAME.fullmatch(name))
    return name, pin[:REVISION].hex()


def _load(model: Named, revision: str | None = None) -> tuple[LanguageModel, Path | None]:
    keep_compiled_code()
    if isinstance(model, LanguageModel):
        return model, None
    folder = find_model(model, revision)
    return load_model(folder), folder


def _coder(bare: BareModel, tokenizer: Vocabulary | None = None) -> StreamCoder:
    return StreamCoder(Predictor(bare.config, bare.weights), bare.pieces, bare.start_id, tokenizer)
