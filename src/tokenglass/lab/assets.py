"""The page's modules and style sheets: its own in page/, and those it shares with the views."""

import posixpath
import re
from pathlib import Path

from tokenglass.views import modules

FOLDERS = {"page": Path(__file__).with_name("page"), "views": modules.FOLDER}
_IMPORT = re.compile(r'from "([\w./-]+\.js)"')


def file_at(address: str) -> Path:
    _, folder, name = address.split("/", 2)
    return FOLDERS[folder] / name


def with_imports(address: str, found: dict[str, str] | None = None) -> dict[str, str]:
    """A module and all that it imports, each after its imports, linked for views/js/start.js."""
    found = {} if found is None else found

    def link(match: re.Match[str]) -> str:
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(address), match[1]))
        with_imports(imported, found)
        return f'from "./{flat_name(imported)}"'

    if address not in found:
        source = _IMPORT.sub(link, file_at(address).read_text(encoding="utf-8"))
        found[address] = source
    return found


def flat_name(address: str) -> str:
    return address.strip("/").replace("/", "-")


def styles(addresses: list[str]) -> str:
    """The sheets that lie beside these modules, with the page's own last, so that they win."""
    shared = [address.removeprefix("/views/") for address in addresses if "/views/" in address]
    own = [file_at(address).with_suffix(".css") for address in addresses if "/page/" in address]
    sheets = [sheet.read_text(encoding="utf-8") for sheet in own if sheet.exists()]
    return "\n".join([modules.styles(shared), *sheets])
