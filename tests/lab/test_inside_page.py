"""What Inside shows in a browser, against the API."""

import math
import re

import pytest

import tokenglass as tg
from tokenglass.results.labels import label

TEXT = "The dog wagged his"
MODELS = ["runs/small", "gpt2", "qwen3", "post-norm"]
TABS = {"1 Embed": "", "2 Q, K, V": "blocks.1.", "3 Attention": "blocks.1.", "4 MLP": "blocks.1."}

# Points at one cell of each sheet, and reads the working as it is printed.
READ_EVERY_SHEET = """() => [...document.querySelectorAll(".cells")].map((cells) => {
  const box = cells.getBoundingClientRect();
  const place = { clientX: box.left + 0.3 * box.width, clientY: box.top + 0.7 * box.height };
  cells.dispatchEvent(new PointerEvent("pointermove", place));
  const result = document.querySelector(".sum output");
  const parts = [...document.querySelectorAll(".sum > span")].map((one) => one.firstChild.data);
  const sum = parts.slice(0, -1).join(" ");
  return { ...result.dataset, result: result.textContent, sum };
})"""


def worked_out(sum_):
    for printed, python in [
        ("−", "-"), ("×", "*"), ("÷", "/"), ("²", "**2"), ("∞", "inf"),
        (r"√(\d+)", r"sqrt(\1)"), (r"(cos|sin) (\S+)", r"\1(\2)"),
    ]:  # fmt: skip
        sum_ = re.sub(printed, python, sum_)
    bends = {
        "GELU": lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2,
        "SiLU": lambda x: x / (1 + math.exp(-x)),
    }
    return eval(sum_, vars(math) | bends)


def bars(tab):
    titles = [one.get_attribute("title") for one in tab.locator(".band-next .number").all()]
    return dict(zip(tab.texts(".band-next li .token"), map(float, titles), strict=True))


@pytest.mark.parametrize("name", MODELS)
def test_cells_equal_the_trace_and_their_sums_come_out(lab, open_tab, name):
    model = tg.load(lab.folder / name)
    trace, config = model.trace(TEXT), model.config
    head = config.heads - 1
    heads = {"head": head, "kv_head": head // (config.heads // config.kv_heads)}
    tab = open_tab(lab.url, screen="inside", model=name, text=TEXT, block=1, head=head)
    seen, sums = set(), 0
    for title in [*TABS, "5 Logits"]:
        for cell in tab.press(title).evaluate(READ_EVERY_SHEET):
            shown = worked_out(cell["result"])
            if cell["sum"]:
                assert worked_out(cell["sum"]) == pytest.approx(shown, abs=0.02, rel=0.01), cell
                sums += 1
            first = title == "1 Embed" and cell["name"] == "resid_pre"
            key = "blocks.0.resid_pre" if first else TABS.get(title, "?") + cell["name"]
            if key in trace:
                array = trace[key][heads.get(trace.axes[key][0], ...)]
                wanted = array[int(cell["row"]), int(cell["column"])]
                assert shown == pytest.approx(wanted, abs=3e-4, rel=1e-4), cell
                seen.add(key)
            elif cell["name"] == "logits":
                guess = trace.next[int(cell["row"])]
                assert shown == pytest.approx(trace["logits"][-1, guess.id], abs=3e-4)
    assert seen >= {key for key in trace if key.startswith("blocks.1.") and "_norm" not in key}
    assert sums >= 17


def test_the_map_equals_the_lens_and_the_attribution(lab, open_tab, trained):
    tab = open_tab(lab.url, screen="inside", model="runs/small", text=TEXT, block=1, head=0)
    lens, parts = trained.lens(TEXT), trained.attribute(TEXT)
    guesses = tab.texts(".guess .token")
    del guesses[2]  # after the open block's attention, where the lens does not look
    assert guesses == [label(depth[-1][0]) for depth in lens.top]
    added = [worked_out(one.get_attribute("title")) for one in tab.locator(".adds").all()]
    wanted = [parts.embedding, *parts.heads[0], parts.mlps[0], *parts.heads[1], parts.mlps[1]]
    assert added == pytest.approx(wanted, abs=3e-4)


def test_switches_equal_ablate_and_survive_a_reload(lab, open_tab, trained):
    tab = open_tab(lab.url, screen="inside", model="runs/small", text=TEXT, block=1, head=0)
    untouched, off = bars(tab), []
    for name, part in [("head 1.1", "1.1"), ("block 0", "0")]:
        tab.get_by_role("switch", name=name).click()
        off.append(part)
        after = {label(one.text): one.probability for one in trained.ablate(TEXT, parts=off).after}
        shown = bars(tab.settle())
        shared = shown.keys() & after.keys()
        assert shown != untouched
        assert max(after, key=after.get) in shared
        assert [shown[t] for t in shared] == pytest.approx([after[t] for t in shared], abs=2e-5)
    tab.wait_for_url(re.compile("off=1.1%2C0"))
    tab.reload()
    assert bars(tab.settle()) == shown
    assert bars(tab.press("2 off: undo")) == untouched


def test_snapshots_keys_and_back(lab, open_tab, trained):
    tab = open_tab(lab.url, screen="inside", model="runs/small", text=TEXT, block=0, head=0)
    tab.get_by_role("slider").fill("3")
    best = tg.load(trained.folder, trained.snapshots[3]).trace(TEXT).next[0]
    assert bars(tab.settle())[label(best.text)] == pytest.approx(best.probability, abs=2e-5)

    tab.locator('[data-key="pattern"]').focus()
    for key in ("ArrowUp", "ArrowRight"):
        tab.keyboard.press(key)
    last = len(trained.trace(TEXT).tokens) - 1
    assert tab.locator(f'output[data-name="pattern"][data-row="{last - 1}"]').count() == 1
    tab.keyboard.press("Enter")
    assert tab.settle().locator(".band-words .later").count() == 1
    assert tab.evaluate("document.activeElement.dataset.key") == "pattern"

    assert "Block 1, head 1" in tab.press("Head 1.1").texts("h2")
    tab.go_back()
    assert "Block 0, head 0" in tab.settle().texts("h2")


def test_two_sentences_equal_contrast(lab, open_tab, trained):
    tab = open_tab(lab.url, screen="inside", model="runs/small", stage="drift").press("Try order")
    result = trained.contrast("The dog chased the cat", "The cat chased the dog")
    furthest = result.cosines.min(1).argmin()
    ending = f"“{result.words[furthest]}” ends at {result.cosines[furthest, -1]:.3f}."
    assert tab.texts(".drift .note")[0].endswith(ending)


def test_a_picture_downloads_with_its_colours(lab, open_tab):
    tab = open_tab(lab.url, screen="inside", model="runs/small", text=TEXT)
    with tab.expect_download() as download:
        tab.get_by_label("Download this picture").last.click()
    picture = download.value.path().read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert len(picture) > 100_000  # a blank one of this size takes under half of that


def test_a_bad_sentence_says_so_and_the_page_recovers(lab, open_tab):
    tab = open_tab(lab.url, screen="inside", model="runs/small", text=TEXT)
    assert "The sentence is empty" in tab.type("").texts(".notices")[0]
    assert "shorten it" in tab.type("dog " * 50).texts(".notices")[0]
    tab.expects_refusals()
    assert tab.type("A cat").texts(".notices") == [""]
    assert "".join(tab.texts(".band-words .token")) == "startA␣cat"
