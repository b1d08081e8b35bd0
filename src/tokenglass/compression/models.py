"""What an archive keeps of its model, and how the model is found again."""

from pathlib import Path
from typing import NamedTuple

from tokenglass.compression.binary import DamageError, expect
from tokenglass.compression.layout import Header
from tokenglass.compression.packing import FINGERPRINT_BYTES, BareModel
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

ModelSource = PathLike | LanguageModel

REVISION_BYTES = 20  # of a commit's hash


class Kept(NamedTuple):
    coder: StreamCoder
    holds: Holds
    section: bytes  # for the archive's header
    model_bytes: int  # in the archive or else on disk


def keep(model: ModelSource, fingerprint: bool) -> Kept:
    loaded, folder = _load(model)
    require_sound(loaded.weights)
    bare = BareModel.of(loaded)
    is_hub = folder is not None and folder != Path(str(model))
    if not (is_hub or fingerprint):
        packed = bare.pack()
        try:
            rounded = BareModel.unpack(packed)
        except DamageError:
            raise TokenglassError(
                "This model has settings that exact arithmetic cannot follow: use another model."
            ) from None
        return Kept(_coder(rounded, loaded.tokenizer), "weights", packed, len(packed))

    coder, model_bytes = _coder(bare, loaded.tokenizer), 4 * count_weights(loaded.config)
    if folder:
        files = (*folder.glob("model*.safetensors"), folder / "tokenizer.json")
        model_bytes = sum(file.stat().st_size for file in files)
    if folder and is_hub:  # the hub's cache names each folder after its revision
        pin = bytes.fromhex(folder.name) + str(model).encode()
        return Kept(coder, "name", bare.fingerprint() + pin, model_bytes)
    return Kept(coder, "fingerprint", bare.fingerprint(), model_bytes)


def reopen(header: Header, model: ModelSource | None, archive: str) -> StreamCoder:
    if header.holds == "weights":
        keep_compiled_code()
        return _coder(BareModel.unpack(header.model))
    wanted, revision = "the run or the model that it was made with", None
    if header.holds == "name":
        name, revision = hub_name_and_revision(header)
        wanted = f"a copy of {name} at revision {revision}"
        model, revision = (name, revision) if model in (None, name) else (model, None)
    if model is None:
        raise TokenglassError(f"{archive} does not hold its model: give --model, with {wanted}.")
    bare = BareModel.of(_load(model, revision)[0])
    require(
        bare.fingerprint() == header.model[:FINGERPRINT_BYTES],
        f"This is the wrong model for {archive}, or it has changed since: give --model, with "
        f"{wanted}.",
    )
    return _coder(bare)


def hub_name_and_revision(header: Header) -> tuple[str, str]:
    pin = header.model[FINGERPRINT_BYTES:]
    name = pin[REVISION_BYTES:].decode(errors="replace")
    expect(HUB_NAME.fullmatch(name) and len(pin) < 256)
    return name, pin[:REVISION_BYTES].hex()


def _load(model: ModelSource, revision: str | None = None) -> tuple[LanguageModel, Path | None]:
    keep_compiled_code()
    if isinstance(model, LanguageModel):
        return model, None
    folder = find_model(model, revision)
    return load_model(folder), folder


def _coder(bare: BareModel, tokenizer: Vocabulary | None = None) -> StreamCoder:
    return StreamCoder(Predictor(bare.config, bare.weights), bare.pieces, bare.start_id, tokenizer)
