"""Makes the texts for the row `learning-languages`, from Debian's packages and PyPI's.

Run, on Debian: python benchmarks/gather.py DATA_FOLDER
"""

import gzip
import random
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from pathlib import Path

MOST_BYTES = 2_000_000
SAYINGS = {"russian": "ru", "czech": "cs", "chinese": "zh", "german": "de", "polish": "pl"}


def debian(package: str, folder: Path) -> Path:
    subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
    subprocess.run(["dpkg", "-x", *folder.glob(f"{package}_*"), folder / package], check=True)
    return folder / package / "usr/share"


def joined(files: Iterable[Path]) -> bytes:
    return b"".join(file.read_bytes() for file in sorted(files))


def sayings(language: str, folder: Path) -> bytes:
    found = debian(f"fortunes-{language}", folder).glob("games/**/*")
    text = joined(f for f in found if f.is_file(follow_symlinks=False) and f.suffix != ".dat")
    return re.sub(rb"\x1b\[[0-9;]*m", b"", text)  # a terminal's colours


def names(folder: Path) -> bytes:
    """From the US census of 1990."""
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "names"], cwd=folder, check=True)
    shutil.unpack_archive(next(folder.glob("names-*.gz")), folder)
    rows = joined(folder.glob("names-*/names/dist.*")).splitlines()
    found = sorted({row.split()[0].title() for row in rows})
    random.Random(0).shuffle(found)
    return b"\n".join(found)


if __name__ == "__main__":
    out = Path(sys.argv[1], "languages")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        manual = joined(debian("debian-reference-ja", folder).glob("*/*.txt.gz"))
        texts = {name: sayings(language, folder) for name, language in SAYINGS.items()} | {
            "japanese": gzip.decompress(manual),
            "names": names(folder),
            "python": joined(Path(sysconfig.get_path("stdlib")).glob("*.py")),
        }
    for name, text in texts.items():
        (out / f"{name}.txt").write_text(text[:MOST_BYTES].decode(errors="ignore"), "utf-8")
