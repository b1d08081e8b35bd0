"""Jobs, questions and the shelf, with no server in between."""

import gzip
import threading
import time

import numpy as np
import pytest

from tokenglass.errors import TokenglassError
from tokenglass.lab.bench import Bench
from tokenglass.lab.corpus import Corpus
from tokenglass.lab.jobs import Job
from tokenglass.lab.questions import AbandonedError, answer
from tokenglass.lab.screens import inside, write

GREEDY = dict(temperature=0.0, top_k=0, top_p=1.0, seed=0)


@pytest.fixture
def bench(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bench = Bench(trained.name)
    monkeypatch.setattr(bench, "warm_up", lambda *_, **__: None)
    yield bench
    bench.close()


def written(bench, model, **options):
    events = write.write(bench, model.name, "The dog", **options)
    prompt = next(events)
    return prompt["tokens"], [token for event in events for token in event["tokens"]]


def test_writing_equals_generate(bench, trained):
    options = dict(tokens=20, temperature=0.9, top_k=20, top_p=0.95, seed=3)
    _, new = written(bench, trained, **options)
    assert "".join(token["text"] for token in new) == trained.generate("The dog", **options).text


def test_rivals_are_those_that_a_token_had_even_past_the_context(bench, trained):
    prompt, new = written(bench, trained, tokens=70, **GREEDY)
    ids = [token["id"] for token in prompt + new]
    assert new[-1]["reads"] > 0
    for at, token in enumerate(new, len(prompt)):
        rivals = write.rivals(bench, trained.name, ids[token["reads"] : at])
        assert rivals["best"][0].id == token["id"]


def test_an_abandoned_question_gives_up_between_blocks(bench, trained, monkeypatch):
    abandoned, blocks = threading.Event(), []

    def thumbnail(pattern):
        blocks.append(pattern)
        abandoned.set()
        return pattern

    monkeypatch.setattr(inside, "thumbnail", thumbnail)
    with pytest.raises(AbandonedError):
        answer(bench, "look", {"model": trained.name, "text": "A cat"}, abandoned)
    assert len(blocks) == trained.config.heads  # those of the first block alone
    assert answer(bench, "look", {"model": trained.name, "text": "A cat"}, threading.Event())


def test_a_snapshot_is_the_run_as_it_was(bench, trained):
    assert bench.open(trained.name).step == trained.steps
    first = bench.open(trained.name, 0).core.weights["blocks"][0]["mlp"]["narrow"]["matrix"]
    assert not np.any(first)  # a new block writes nothing


def test_a_job_pauses_continues_and_stops():
    reached = threading.Semaphore(0)

    def work(job):
        for step in range(10**9):
            reached.release()
            job.report_or_stop(step=step)

    job = Job(work)
    reached.acquire()
    job.pause()
    while reached.acquire(timeout=0.1):
        pass
    held = job.status()
    time.sleep(0.05)
    assert job.status() == held
    assert held["state"] == "paused"
    job.resume()
    reached.acquire()
    job.stop()
    job.join()
    assert job.status()["state"] == "stopped"
    assert job.status()["step"] > held["step"]


def test_a_failed_job_says_why_and_makes_way_for_the_next(bench):
    def fail(job):
        raise TokenglassError("The loss became nan: lower the rate.")

    bench.start("training", fail)
    bench.jobs["training"].join()
    assert bench.status()["jobs"]["training"]["error"] == "The loss became nan: lower the rate."
    bench.start("training", lambda job: job.stopping.wait())
    with pytest.raises(TokenglassError, match="still going"):
        bench.start("training", fail)


def test_files_as_people_save_them_give_the_same_text(text):
    plain = text[:500] + " café"
    windows = plain.replace("\n", "\r\n")
    for name, data, encoding in [
        ("a.txt", windows.encode("utf-8-sig"), None),
        ("a.TXT", windows.encode("utf-16"), None),
        ("a", windows.encode("cp1252"), "windows-1252"),
        ("a.txt.gz", gzip.compress(plain.encode(), mtime=0), None),
    ]:
        assert Corpus.from_files([(name, data)], encoding).documents == [plain]


def test_a_saved_text_overwrites_nothing(bench, text, tmp_path):
    (tmp_path / "texts" / "tale").mkdir(parents=True)
    [folder] = Corpus("tale", [text]).saved()
    assert folder.as_posix() == "texts/tale-2"
    assert (folder / "0001.txt").read_text(encoding="utf-8") == text
