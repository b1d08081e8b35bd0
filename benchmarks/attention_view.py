"""How long GPT-2's attention view, on 512 tokens, takes to open in Chromium with no network.

Run: python benchmarks/attention_view.py [MODEL] [TOKENS]
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import tokenglass as tg

STORIES = Path(tg.__file__).parent / "text" / "stories" / "forest.txt"
REPEATS = 5
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def main(name: str = "openai-community/gpt2", tokens: str = "512") -> None:
    model = tg.load(name)
    ids = model.tokenizer.encode(STORIES.read_text(encoding="utf-8")[:20_000])
    trace = model.trace(model.tokenizer.decode(ids[: int(tokens) - 1]), only="pattern")
    last = list(trace.values())[-1]
    print(f"{name}: {len(trace.tokens)} tokens, {len(trace) * len(last)} heads")

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder) / "attention.html"
        start = time.perf_counter()
        trace.save_html(file)
        print(f"saved in {time.perf_counter() - start:.2f} s: {file.stat().st_size / 1e6:.1f} MB")

        openings = []
        for _ in range(REPEATS):  # a new browser each time, so that nothing is cached
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(offline=True)
            openings.append(seconds_to_open(page, file))
            shown = strongest_weight(page, len(trace) - 1, len(last) - 1)
            browser.close()

    print(f"opened in {statistics.median(openings):.2f} s (median; worst {max(openings):.2f} s)")
    print(f"last head, last row: the page shows {shown}, the model has {last[-1, -1].max():.6f}")


def seconds_to_open(page: Page, file: Path) -> float:
    start = time.perf_counter()
    page.goto(file.as_uri())
    page.wait_for_selector("main:not([aria-busy]) .readout .number")
    page.evaluate(PAINTED)
    return time.perf_counter() - start


def strongest_weight(page: Page, block: int, head: int) -> str:
    page.get_by_title(f"Block {block}, head {head}", exact=True).click()
    page.get_by_role("heading", name=f"Block {block}, head {head}").wait_for()
    return page.inner_text(".readout .number")


if __name__ == "__main__":
    main(*sys.argv[1:])
