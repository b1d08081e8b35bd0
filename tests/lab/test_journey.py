"""The screens in a browser, as a user meets them."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import tokenglass as tg
from tokenglass.inference.sampling import Sampler, odds
from tokenglass.results.labels import label

SCREENS = ["Text", "Tokens", "Train", "Write", "Surprise", "Inside", "Play", "Experiments"]
expect.set_options(timeout=45_000)


def test_from_pasted_text_to_the_game(start_lab, open_tab, text, tmp_path):
    with start_lab(tmp_path) as lab:
        tab = open_tab(lab.url)
        assert "The built-in stories" in tab.texts("h2")
        tab.get_by_label("Your text").fill(text)
        tab.press("Use this text")
        expect(tab.locator(".figures dd").first).to_have_text("60,000")

        tab.type("The little dog").visit("Tokens").get_by_role("slider").fill("0")
        assert "".join(tab.texts(".pieces .token")) == "The␣little␣dog"
        assert len(tab.texts(".pieces .token")) == 14
        tab.get_by_role("slider").fill("120")
        pieces = tab.texts(".pieces .token")

        tab.visit("Vectors")
        expect(tab.locator(".lesson-verdicts > div")).to_have_count(7)
        expect(tab.locator(".answers .bars")).to_have_count(2)
        assert re.search(r"loss 4\.16 → [23]\.", tab.texts(".on-vectors header")[0])

        tab.visit("Tokens").press("Send this vocabulary to training")
        tab.get_by_label("Seconds").fill("600")
        tab.get_by_label("Shape").select_option("scribe")  # the quickest to compile
        tab.press("Start a new run")
        expect(tab.locator(".live")).to_contain_text("loss")
        tab.press("Pause", ".bar")

        # A second tab rejoins the job, and the other screens work on its latest weights.
        second = open_tab(lab.url, screen="inside", text="The little dog")
        expect(second.locator(".live")).to_contain_text("Continue")
        assert second.texts(".band-words .token")[1:] == pieces
        paused = lab.until(bool)["jobs"]["training"]["step"]
        second.press("Continue").close()
        lab.until(lambda status: status["jobs"]["training"]["step"] > paused)
        tab.press("Stop", ".bar")
        expect(tab.get_by_role("button", name="Continue this run")).to_be_visible()

        model = tg.load(tmp_path / "runs" / "pasted")
        assert (len(model.tokenizer.merges), model.finished) == (120, False)
        expect(tab.locator(".figures dd").first).to_have_text(f"{model.val_bits_per_char:.2f}")
        expect(tab.locator(".targets li .token")).to_have_text(pieces)

        expect(tab.visit("Write").locator(".rivals button")).to_have_count(12)
        bits = f"{model.score('The little dog').bits_per_char:.2f}"
        assert tab.visit("Surprise").texts(".figures dd")[0] == bits
        best = model.trace("The little dog").next[0].text
        assert tab.visit("Inside").texts(".band-next .best .token") == [label(best)]

        tab.visit("Play").press("Bet, and uncover")
        expect(tab.locator(".on-play .figures dd").first).to_have_text(f"{np.log2(6):.1f}")
        tab.press("Guess letters").press("Give up")
        expect(tab.locator(".rounds tr")).to_have_count(2)
        tab.get_by_label("Text to compress").fill(text[:300])
        tab.press("Compress")
        expect(tab.locator(".on-play .ladder")).to_contain_text("300 bytes")
        assert not tab.faults

        # Stopping the server saves the run, and the page says that it is alone.
        tab.visit("Train").press("Continue this run")
        lab.until(lambda status: status["jobs"]["training"].get("step", 0) > model.steps)
        assert lab.stop() == 0
        record = json.loads((tmp_path / "runs" / "pasted" / "run.json").read_text())
        assert record["steps"] > model.steps
        assert record["val_bits_per_char"]
        expect(tab.locator(".notices")).to_contain_text("not answering")
        tab.close()
        tab.expects_refusals()


def test_the_dials_reshape_as_the_sampler_does_and_a_rival_branches(lab, open_tab, trained):
    tab = open_tab(lab.url, screen="write", model="runs/small", text="The dog")
    expect(tab.locator(".rivals button")).to_have_count(12)
    requests = []
    tab.settle().on("request", lambda request: requests.append(request.url))
    trace = trained.trace("The dog")
    for dials in [(1.5, 0, 1), (0.6, 5, 1), (1.2, 40, 0.55)]:
        for name, value in zip(("Temperature", "Top-k", "Top-p"), dials, strict=True):
            tab.get_by_role("slider", name=name).fill(f"{value:g}")
        wanted = np.sort(odds(trace["logits"][-1:], Sampler(*dials))[0])[::-1]
        shown = [float(one.strip("<%").replace("cut", "0")) for one in tab.texts(".rivals b")]
        assert shown[:11] == pytest.approx(100 * wanted[:11] / wanted.sum(), abs=0.06)
    assert not requests

    tab.locator(".rivals button").nth(7).click()
    expect(tab.locator(".written")).to_contain_text(f"The dog{trace.next[7].text}")
    expect(tab.locator(".rivals .drawn .token")).to_have_text(label(trace.next[7].text))


def test_surprise_compares_a_snapshot(lab, open_tab, trained):
    tab = open_tab(lab.url, screen="surprise", model="runs/small", text="The dog ran.")
    tab.get_by_label("Compare with").select_option(label="runs/small at step 0")
    scores = [model.score("The dog ran.") for model in (trained, tg.load(trained.folder, 0))]
    assert tab.settle().texts(".figures dd")[::3] == [f"{s.bits_per_char:.2f}" for s in scores]


def test_text_stays_text_and_fits_a_phone(lab, open_tab):
    sentence = "<img src=x> 中'\u202e"
    tab = open_tab(lab.url, width=390, model="runs/small", text=sentence)
    for screen in SCREENS:
        tab.visit(screen)
        assert tab.locator("img").count() == 0
        assert tab.texts(".notices") == [""]
        assert not {"\ufffd", "\u202e"} & set(tab.locator(".page").inner_text())
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390, screen


def test_the_page_recovers_from_a_lost_server_and_a_huge_file(lab, open_tab, tmp_path):
    tab = open_tab(lab.url, screen="surprise", model="runs/small", text="The dog")
    tab.context.set_offline(True)
    assert "not answering" in tab.type("The cat").texts(".notices")[0]
    tab.context.set_offline(False)
    assert tab.type("The hen").texts(".notices") == [""]
    tab.expects_refusals()

    with (huge := tmp_path / "huge.txt").open("wb") as file:
        file.truncate(51_000_000)
    tab.visit("Text").locator("input[type=file]").set_input_files(huge)
    expect(tab.locator(".notices")).to_contain_text("That is 51.0 MB, and the lab takes 50 MB")


def test_a_handout_works_offline_and_holds_no_corpus(run, open_tab, trained, text, tmp_path):
    sentences = ["The dog wagged his", "His dog </script>"]
    flags = [word for sentence in sentences for word in ("--sentence", sentence)]
    made = run("lab", trained.folder, "--export", "class.html", *flags, "--json").json
    page = (tmp_path / "class.html").read_text(encoding="utf-8")
    assert not any(text[at : at + 60] in page for at in range(0, len(text) - 60, 200))
    assert str(trained.folder.parent) not in page

    tab = open_tab(made["url"])
    assert tab.texts(".rail button") == ["Tokens", "Train", "Surprise", "Inside"]
    tab.locator(".bar .sentence-box").select_option(sentences[1])
    for stage in ("1 Embed", "2 Q, K, V", "4 MLP", "5 Logits", "Two sentences", "3 Attention"):
        assert tab.press(stage).texts(".notices") == [""]
    tab.get_by_role("switch", name="block 0").click()
    best = trained.ablate(sentences[1], parts="0").after[0]
    assert tab.settle().texts(".band-next .best .number") == [f"{best.probability:.1%}"]
    bits = f"{trained.score(sentences[1]).bits_per_char:.2f}"
    assert tab.visit("Surprise").texts(".figures dd")[0] == bits
    assert tab.visit("Train").texts(".figures dd")[0] == f"{trained.val_bits_per_char:.2f}"
    assert "".join(tab.visit("Tokens").texts(".pieces .token")) == label(sentences[1])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--export", "a.html"], "needs a model"),
        (["--sentence", "Hi"], "add --export"),
        (["runs/none", "--port", "0"], "does not exist"),
    ],
)
def test_a_bad_command_gets_one_line(run, arguments, words):
    outcome = run("lab", *arguments)
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert words in outcome.err
