"""Every benchmark, each beside its peer.

Run: python benchmarks/speed.py DATA_FOLDER [ROW...]

docs/performance.md says what the folder holds. A ROW may be the start of several, such as `steps`.
With none, all are run, which takes an hour or two.
"""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

MODULES = (
    "learning", "steps", "writing", "inside", "tokenizer", "vectors", "archives", "corpus", "wide",
    "calls", "kills",
)  # fmt: skip

# Each module's rows get a process of their own, so that one's threads cannot slow another's.
ALONE = "import sys, speed; speed.run(*sys.argv[1:])"


def run(module: str, data: str, *wanted: str) -> None:
    for name, row in import_module(module).ROWS.items():
        if name.startswith(wanted or ""):
            row(Path(data))


if __name__ == "__main__":
    rows = {module: list(import_module(module).ROWS) for module in MODULES}
    names, wanted = [name for some in rows.values() for name in some], tuple(sys.argv[2:])
    if len(sys.argv) < 2 or not all(any(n.startswith(start) for n in names) for start in wanted):
        raise SystemExit(f"{__doc__}\nROWS: {', '.join(names)}")
    for module, some in rows.items():
        if any(name.startswith(wanted or "") for name in some):
            words = [sys.executable, "-c", ALONE, module, Path(sys.argv[1]).resolve(), *wanted]
            subprocess.run(words, cwd=Path(__file__).parent, check=True)
