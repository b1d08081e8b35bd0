"""From a file's bytes to tidy text, a block at a time."""

import codecs
import io
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import webencodings

from tokenglass.errors import TokenglassError
from tokenglass.text.sources import File

BLOCK = 1 << 20  # bytes
DOCUMENTS = {".doc", ".docx", ".epub", ".odt", ".pdf", ".pptx", ".rtf", ".xls", ".xlsx"}
SIGNATURES = {b"%PDF-": ".pdf", b"{\\rtf": ".rtf"}  # these two can pass for text


class NotTextError(TokenglassError):
    """A file with no text in it: an error when it is named, but skipped within a folder."""


def tidy(text: str) -> str:
    """One spelling for line ends and accents, so that how a file was saved makes no difference."""
    return _composed(text.replace("\r\n", "\n").replace("\r", "\n"))


def tidied(blocks: Iterable[str]) -> Iterator[str]:
    """Composes the accents in decoded blocks, one of which may begin with an accent."""
    waiting = ""
    for block in blocks:
        text = _composed(waiting + block)
        last = len(text) - 1
        while last > 0 and unicodedata.combining(text[last]):
            last -= 1
        yield text[:last]
        waiting = text[last:]
    yield waiting


def decoded(file: File, encoding: str | None) -> Iterator[str]:
    """The file's text with \\n for each line end. The first block has more in it than blanks."""
    blocks, opening = _decode(file, _look_up(encoding or "utf-8")), []
    for block in blocks:
        opening.append(block)
        if block.strip():
            return chain(["".join(opening)], blocks)
    raise NotTextError(f"{file.name} is empty: give a file with text in it.")


def _composed(text: str) -> str:
    if text.isascii():
        return text
    # One stray accent puts a whole string through Python's slow path, so go line by line.
    return "\n".join(map(partial(unicodedata.normalize, "NFC"), text.split("\n")))


def _look_up(name: str) -> webencodings.Encoding:
    """By the name that browsers use, or else by Python's."""
    try:
        if found := webencodings.lookup(name):
            return found
        "".encode(name)  # refuses a codec that is not for text
        codec = codecs.lookup(name)
        return webencodings.lookup(codec.name) or webencodings.Encoding(codec.name, codec)
    except LookupError, ValueError:
        raise TokenglassError(
            f"--encoding {name} is unknown: use a name such as utf-8, windows-1252 or shift_jis."
        ) from None


def _decode(file: File, encoding: webencodings.Encoding) -> Iterator[str]:
    decoder = webencodings.IncrementalDecoder(encoding, errors="strict")  # a BOM overrules it
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    lines, all_ascii = 0, True
    with file.open() as stream:
        first = stream.read(BLOCK)
        _refuse_documents(file, first)
        for data in chain([first], iter(partial(stream.read, BLOCK), b""), [b""]):
            is_last = len(data) == 0
            try:
                text = line_ends.decode(decoder.decode(data, is_last), is_last)
            except UnicodeDecodeError as error:
                raise _misread(
                    file, decoder.encoding or encoding, error, lines, data is first
                ) from None
            if "\0" in text:
                raise _binary(file, data is first)
            if all_ascii and not (all_ascii := data.isascii()):
                _refuse_to_garble(file, decoder.encoding or encoding, data)
            lines += text.count("\n")
            yield text


def _refuse_documents(file: File, opening: bytes) -> None:
    kind = SIGNATURES.get(opening[:5], file.suffix)
    if kind in DOCUMENTS:
        raise NotTextError(f"{file.name} is a {kind} document: save or export it as plain text.")
    if kind == ".zip":
        raise NotTextError(f"{file.name} is a zip archive: unpack it, or give zip://::{file.name}")


def _refuse_to_garble(file: File, encoding: webencodings.Encoding, data: bytes) -> None:
    """A code page takes any bytes, even those of a UTF-8 file in a folder of old ones."""
    try:
        is_utf8 = not codecs.getincrementaldecoder("utf-8")().decode(data).isascii()
    except UnicodeDecodeError:
        return
    if is_utf8 and not encoding.name.startswith("utf-"):
        raise TokenglassError(
            f"{file.name} is UTF-8, which {encoding.name} would garble: name no encoding, and save "
            "any older files as UTF-8 too."
        )


def _misread(
    file: File,
    encoding: webencodings.Encoding,
    error: UnicodeDecodeError,
    lines: int,
    at_opening: bool,
) -> TokenglassError:
    if b"\0" in error.object and not encoding.name.startswith("utf-16"):
        return _binary(file, at_opening)
    before = tidy(encoding.codec_info.decode(error.object[: error.start], "replace")[0])
    line = lines + before.count("\n") + 1
    return TokenglassError(
        f"{file.name} is not {encoding.name} text (line {line} has the byte "
        f"0x{error.object[error.start]:02X}): name its encoding, as in --encoding windows-1252."
    )


def _binary(file: File, at_opening: bool) -> TokenglassError:
    if not at_opening:  # too late to skip it
        return TokenglassError(f"{file.name} turns from text to binary: restore it, or remove it.")
    return NotTextError(
        f"{file.name} is a binary file, not text: give a plain text file "
        "(or, for UTF-16 with no byte-order mark, --encoding utf-16le)."
    )
