"""Installs tokenglass from a wheel and from a git URL, and follows the tutorial in each install.

Run: python tests/docs/from_install.py [--seconds S]

Each gets an empty environment, working folder and cache, outside the checkout. Both are of the last
commit. It needs uv, git and bash. With --seconds, training gets that long in place of its minute.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from examples import ROOT, examples


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"Failed: {command}\n{done.stdout}{done.stderr}")


def follow_tutorial(page, requirement, folder, seconds):
    environment = folder / "environment"
    run("uv", "venv", "--python", sys.executable, environment)
    run("uv", "pip", "install", "--python", environment, requirement)

    blocks = examples(page)
    assert all(block.can_run for block in blocks), "the tutorial must run whole"
    shell = "".join(block.code for block in blocks if block.language == "sh")
    if seconds:
        shell = re.sub(r"--seconds \S+", f"--seconds {seconds}", shell)
    python = "".join(block.code for block in blocks if block.language == "python")

    (work := folder / "work").mkdir()
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    settings |= {
        "PATH": os.pathsep.join([str(environment / "bin"), os.defpath]),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "HF_HUB_OFFLINE": "1",
    }
    run("bash", "-euo", "pipefail", "-c", shell, cwd=work, env=settings)
    run(environment / "bin" / "python", "-c", python, cwd=work, env=settings)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run("git", "clone", ROOT, clone := scratch / "clone")
        run("uv", "build", "--out-dir", scratch / "dist", clone)  # a wheel, by way of an sdist
        (wheel,) = scratch.glob("dist/*.whl")
        for way, requirement in {"wheel": wheel, "git": f"git+{ROOT.resolve().as_uri()}"}.items():
            began = time.perf_counter()
            follow_tutorial(clone / "docs" / "tutorial.md", requirement, scratch / way, seconds)
            print(f"{way}: the tutorial ran, in {time.perf_counter() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
