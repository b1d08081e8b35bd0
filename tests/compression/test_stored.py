"""Archives that earlier releases wrote. They must open for ever, so never write them again."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tokenglass import TokenglassError
from tokenglass.compression.archive import compress, decompress

STORED = Path(__file__).parents[1] / "stored" / "archives" / "version-1"
ORIGINAL = (STORED / "original").read_bytes()

ON_AN_OLD_PROCESSOR = """
import os, pathlib, sys
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from tokenglass.compression.archive import decompress
for archive in sys.argv[1:]:
    sys.stdout.buffer.write(decompress(pathlib.Path(archive).read_bytes()).data)
"""


def opened(name, **options):
    return decompress((STORED / f"{name}.tg").read_bytes(), **options)


@pytest.mark.parametrize("name", ["gpt2", "llama", "qwen3", "post-norm", "learned"])
def test_an_archive_that_needs_nothing_else(name):
    result = opened(name)
    assert result.data == ORIGINAL
    assert result.method == ("learned" if name == "learned" else "model")


def test_the_shortest_and_one_that_fills_the_largest_tables():
    assert opened("empty").data == b""
    assert opened("stored").data == b"hi"
    assert opened("learned-long").data == (ORIGINAL * 400)[: 1 << 19]


def test_a_fingerprint():
    assert opened("fingerprint", model=STORED / "model").data == ORIGINAL


def test_a_hub_model_is_fetched_at_its_revision(hub_cache):
    result = opened("hub")
    assert (result.data, result.model) == (ORIGINAL, "tokenglass/tiny")
    shutil.rmtree(hub_cache)
    with pytest.raises(TokenglassError, match="tokenglass/tiny"):
        opened("hub")
    assert opened("hub", model=STORED / "model").data == ORIGINAL


def test_a_hub_model_goes_in_by_name_and_revision(hub_cache):
    (snapshot,) = (hub_cache / "snapshots").iterdir()
    (hub_cache / "refs" / "main").write_text(snapshot.name)
    result = compress(b"", model="tokenglass/tiny")
    assert bytes.fromhex(snapshot.name) + b"tokenglass/tiny" in result.data
    assert result.holds == "name" and result.archive_bytes < 100


def test_all_three_ways_on_one_core_with_old_instructions(hub_cache, tmp_path):
    settings = {
        "XLA_FLAGS": "--xla_cpu_max_isa=SSE4_2",
        "NUMBA_CPU_NAME": "generic",
        "HF_HUB_CACHE": str(hub_cache.parent),
        "HF_HUB_OFFLINE": "1",
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "compiled"),
    }
    archives = [STORED / f"{name}.tg" for name in ("learned", "gpt2", "hub")]
    command = [sys.executable, "-c", ON_AN_OLD_PROCESSOR, *archives]
    assert subprocess.check_output(command, env=os.environ | settings) == 3 * ORIGINAL


@pytest.mark.hub
def test_smollm2():
    assert opened("smollm2").data == ORIGINAL[-400:]
