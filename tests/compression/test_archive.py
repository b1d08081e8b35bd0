"""Self-contained archives, the format, and what happens to files."""

import bz2
import gzip
import io
import lzma
import math
import sys
import zlib

import brotli
import numpy as np
import pyppmd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tokenglass import TokenglassError
from tokenglass.compression.archive import compress, decompress
from tokenglass.compression.learner import coder
from tokenglass.compression.learner.loop import Learner

NOISE = np.random.default_rng(0).bytes(50_000)
AWKWARD = [
    b"",
    b"\0",
    bytes(range(256)),
    b"caf\xe9 \xff\xc0\xed\xa0\x80",
    b"a\r\nb\rc\n",
    NOISE[:300],
]
AWKWARD += ["e\u0301 кошка 猫 🙂".encode(), b"<|endoftext|>"]


@pytest.fixture
def file(tmp_path, text):
    (tmp_path / "tale.txt").write_bytes(text[:3000].encode())
    return tmp_path / "tale.txt"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def resealed(archive):
    return archive[:-4] + zlib.crc32(archive[:-4]).to_bytes(4, "little")


@given(
    st.lists(st.sampled_from(AWKWARD) | st.binary() | st.text().map(str.encode)), st.integers(1, 5)
)
@example([], 1)
@example(AWKWARD, 3)
@settings(max_examples=60)
def test_any_bytes_come_back(parts, repeats):
    data = b"".join(parts) * repeats
    archive = compress(data, compare=False).data
    assert decompress(archive).data == data
    assert len(archive) <= len(data) + 24


@pytest.mark.parametrize(
    ("data", "growth"), [(b"", 18), (b"a", 20), (NOISE, 24)], ids=["empty", "one", "noise"]
)
def test_where_prediction_does_not_pay_only_a_short_header_is_added(data, growth):
    result = compress(data)
    assert (result.method, len(result.data)) == ("stored", len(data) + growth)
    assert decompress(result.data).data == data


def test_the_report_counts_every_byte_and_beats_the_rivals(text):
    data = text.encode()
    result = compress(data)
    assert (
        result.bits_per_byte == result.bits_per_byte_with_model == 8 * len(result.data) / len(data)
    )
    assert {rival.name: rival.bytes for rival in result.rivals} == {
        "gzip": len(gzip.compress(data, 9)),
        "bzip2": len(bz2.compress(data, 9)),
        "xz": len(lzma.compress(data)),
        "brotli": len(brotli.compress(data)),
        "PPMd": len(pyppmd.compress(data, max_order=12, mem_size=64 << 20)),
    }
    assert [size.name for size in result.sizes()][:2] == ["tokenglass", "PPMd"]
    assert result.break_even_bytes is None


def test_the_binary_coder_spends_what_the_probabilities_say():
    random = np.random.default_rng(1)
    odds = np.concatenate([random.integers(1, 65_536, 5000), [1, 65_535] * 50]).tolist()
    bits = [int(random.integers(65_536) < p) for p in odds[:5000]] + [1, 0] * 50
    encoder = coder.new_encoder(2000)
    for probability, bit in zip(odds, bits, strict=True):
        coder.code_bit(encoder, probability, bit)
    coded = coder.finish(encoder)
    ideal = sum(16 - math.log2(p if bit else 65_536 - p) for p, bit in zip(odds, bits, strict=True))
    assert abs(len(coded) - ideal / 8) < 3
    decoder = coder.new_decoder(coded)
    assert [coder.code_bit(decoder, probability, 0) for probability in odds] == bits


def test_a_large_file_goes_a_block_at_a_time(monkeypatch, text):
    monkeypatch.setattr(Learner, "block_size", 5000)
    data, events = text[:10_000].encode() + NOISE[:10_000] + b"end", []
    result = compress(data, on_event=events.append)
    assert NOISE[1000:5000] in result.data and len(result.data) < 15_000
    assert decompress(result.data, on_event=events.append).data == data
    for stage in ("compressing", "checking", "comparing", "decompressing"):
        done = [event.done for event in events if event.stage == stage]
        assert done == sorted(done) and (done[0], done[-1]) == (0, len(data))
    assert len({event.done for event in events}) > 4


def test_every_cut_and_every_changed_byte_is_noticed(text):
    archive = compress(text[:300].encode()).data
    for place in range(len(archive)):
        flipped = archive[:place] + bytes([archive[place] ^ 16]) + archive[place + 1 :]
        with pytest.raises(TokenglassError, match="truncated"):
            decompress(archive[:place])
        with pytest.raises(TokenglassError, match="damaged" if place > 2 else "not a tokenglass"):
            decompress(flipped)
        if 3 < place < len(archive) - 4 and place != 4:  # the original's own checksum must tell
            with pytest.raises(TokenglassError, match="damaged"):
                decompress(resealed(flipped))
    with pytest.raises(TokenglassError, match="damaged"):
        decompress(archive + archive)
    with pytest.raises(TokenglassError, match="newer format 2: upgrade"):
        decompress(resealed(archive[:3] + b"\2" + archive[4:]))


def test_nothing_is_overwritten_or_removed(file):
    data = file.read_bytes()
    file.chmod(0o600)
    archive = file.with_name("tale.txt.tg")
    assert compress(file).archive == str(archive)
    assert archive.stat().st_mode & 0o777 == 0o600
    file.with_name("link").symlink_to("nowhere")
    for out in (None, file, file.with_name("link"), file.parent):
        for work, source in ((compress, file), (decompress, archive)):
            with pytest.raises(TokenglassError, match="will not be overwritten"):
                work(source, out)
    with pytest.raises(TokenglassError, match="will not be overwritten"):
        compress(file, late := file.with_name("late"), on_event=lambda _: late.write_text("mine"))
    assert (file.read_bytes(), late.read_text()) == (data, "mine")
    file.unlink()
    assert decompress(archive).file == str(file)
    assert file.read_bytes() == data
    assert names(file.parent) == ["late", "link", "tale.txt", "tale.txt.tg"]


def test_a_failure_leaves_no_output(file, monkeypatch):
    def interrupt(event):
        if event.done:
            raise KeyboardInterrupt

    archive = compress(file.read_bytes()).data
    with pytest.raises(KeyboardInterrupt):
        decompress(archive, file.with_name("out"), on_event=interrupt)
    with pytest.raises(TokenglassError, match="damaged"):
        decompress(resealed(archive[:-5] + b"?" + archive[-4:]), file.with_name("out"))
    with pytest.raises(TokenglassError, match="changed while it was being read"):
        compress(file, on_event=lambda _: file.write_bytes(b"shorter " * 50))
    monkeypatch.setattr(Learner, "decode", lambda self, coded, size, advance: bytes(size))
    with pytest.raises(TokenglassError, match="did not give the original back"):
        compress(file)
    assert names(file.parent) == ["tale.txt"]


def test_pipes_in_and_out(run, file, monkeypatch):
    def piped(data, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return run(*arguments)

    data = file.read_bytes() + b"\r\n\0"
    assert piped(data, "compress", "-", "-o", "a.tg", "--json").json["original_bytes"] == len(data)
    archive = file.with_name("a.tg").read_bytes()
    assert archive == compress(data).data
    assert piped(archive, "decompress", "-", "-o", "-").out == data.decode()
    late = piped(resealed(archive[:-5] + b"?" + archive[-4:]), "decompress", "-", "-o", "-")
    assert (late.out, late.status) == ("", 1) and "Standard input is truncated" in late.err


def test_the_commands(run, file):
    result = run("compress", file, "-o", "a.tg", "--json", "--html", "a.html", "--plot", "a.svg")
    size = file.with_name("a.tg").stat().st_size
    assert result.json["bits_per_byte_with_model"] == 8 * size / file.stat().st_size
    assert "checking: 0 of 3,0" in result.err
    assert f"{result.json['bits_per_byte']:.3f}" in file.with_name("a.svg").read_text("utf-8")
    assert f"{size:,}" in file.with_name("a.html").read_text("utf-8")
    assert run("decompress", "a.tg", "--json").json["file"] == "a"
    assert file.with_name("a").read_bytes() == file.read_bytes()
    file.with_name("empty").touch()
    assert "0 bytes became 18" in run("compress", "empty", "--plot", "empty.svg").out
    for arguments, cause in [
        (("compress", "missing"), "does not exist"),
        (("compress", "."), "is a folder"),
        (("compress", "a", "--fingerprint"), "give --model"),
        (("compress", "a.html", "--html", "a.html"), "would overwrite"),
        (("decompress", "a"), "not a tokenglass archive"),
        (("compress", "-"), "name the output with -o"),
        (("compress", "a", "-o", "-"), "give -o the name of a file"),
        (("decompress", "a.tg", "-o", "-", "--json"), "leave out --json"),
    ]:
        failed = run(*arguments)
        assert failed.status == 1 and cause in failed.err and failed.err.count("\n") == 1
