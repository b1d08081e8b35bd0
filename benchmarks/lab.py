"""Times the lab in the `chromium` on the PATH, which shares the cores with the server.

    python benchmarks/lab.py FOLDER [training] [start] [typing] [gpt2] [--seconds 60]

FOLDER is a working folder for the runs. `training` makes the run that `start` and `typing` open.
"""

import argparse
import json
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

import tokenglass as tg

TOKENGLASS = [sys.executable, "-m", "tokenglass"]
RUN, GPT2 = "runs/stories", "openai-community/gpt2"

# Resolves with the milliseconds from the next keystroke until its redraw has been painted.
STOPWATCH = """() => { window.lap = new Promise((resolve) => {
  const screen = document.querySelector(".screen");
  addEventListener("keydown", ({ timeStamp }) => {
    const watcher = new MutationObserver(() => {
      if (screen.ariaBusy) return;
      watcher.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    });
    watcher.observe(screen, { attributeFilter: ["aria-busy"] });
  }, { once: true });
}); }"""


@contextmanager
def lab(browser: Browser, folder: Path, *model: str) -> Iterator[tuple[Page, float, list[int]]]:
    """A page on a new server, the seconds to its first picture, and samples of its memory."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(180_000)
    began = time.perf_counter()
    command = [*TOKENGLASS, "lab", *model, "--port", "0", "--no-browser", "--json"]
    server = psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    memory, done = [0], threading.Event()

    def sample() -> None:
        while not done.wait(0.2):
            memory.append(server.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    try:
        page.goto(json.loads(server.stdout.readline())["url"])
        page.wait_for_selector(".sum output" if model else ".alphabet")
        yield page, time.perf_counter() - began, memory
    finally:
        done.set()
        page.close()
        server.terminate()
        server.wait()


def training(browser: Browser, folder: Path, seconds: str) -> None:
    with lab(browser, folder) as (page, _, memory):
        page.get_by_role("button", name="Train", exact=True).click()
        page.get_by_label("Seconds").fill(seconds)
        page.get_by_role("button", name="Start a new run").click()
        page.wait_for_selector("text=Train this run more")
        watched = tg.load(folder / page.get_by_label("Model").input_value())
    # `auto` goes by the machine's speed at that moment, so the command is given the same shape.
    shutil.rmtree(folder / "alone", ignore_errors=True)
    command = [*TOKENGLASS, "train", "--seconds", seconds, "--out", "alone", "--json"]
    command += [f"--width={watched.config.width}", f"--layers={watched.config.layers}"]
    command += [f"--batch={watched.recipe['batch']}", f"--context={watched.config.context}"]
    alone = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    speeds = alone["tokens_per_second"], watched.tokens_per_second
    print(f"training: {speeds[0]:,.0f} tokens a second alone, {speeds[1]:,.0f} watched", end=" ")
    print(f"({speeds[1] / speeds[0]:.0%}); {alone['steps']} and {watched.steps} steps;", end=" ")
    print(f"{watched.params:,} weights; server {max(memory) / 1e9:.2f} GB")


def start(browser: Browser, folder: Path, *model: str) -> None:
    seconds = []
    for _ in range(4):
        with lab(browser, folder, *model) as (_, first_picture, _):
            seconds.append(first_picture)
    print(f"first picture, {''.join(model) or 'no model'}: {median(seconds[1:]):.2f} s, warm")


def typing(page: Page, name: str, opening: str, keys: str) -> None:
    page.get_by_label("Sentence").first.fill(opening)
    page.wait_for_selector(".screen[aria-busy]", state="detached")
    laps = []
    for key in keys:
        page.evaluate(STOPWATCH)
        page.keyboard.press(key)
        laps.append(page.evaluate("window.lap"))
    assert not page.locator(".notices").inner_text()
    tokens = page.locator(".band-words > span").count()
    print(f"{name}, up to {tokens} tokens: median {median(laps):.0f} ms,", end=" ")
    print(f"slowest {max(laps):.0f} ms, of {len(laps)} keystrokes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["training", "start", "typing", "gpt2"])
    parser.add_argument("--seconds", default="60")
    options = parser.parse_args()
    folder, text = options.folder, " ".join(tg.stories()[:5000].split())
    folder.mkdir(parents=True, exist_ok=True)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        if "training" in options.parts:
            training(browser, folder, options.seconds)
        if "start" in options.parts:
            start(browser, folder)
            start(browser, folder, RUN)
        if "typing" in options.parts:
            with lab(browser, folder, RUN) as (page, _, _):
                time.sleep(3)  # for the other lengths to warm up
                typing(page, RUN, text[:10], text[10:140])
        if "gpt2" in options.parts:
            tokenizer = tg.load(GPT2).tokenizer
            with lab(browser, folder, GPT2) as (page, first_picture, memory):
                print(f"first picture, {GPT2}: {first_picture:.2f} s")
                time.sleep(5)
                for tokens, keys in ((29, 10), (511, 3)):
                    whole = tokenizer.decode(tokenizer.encode(text)[:tokens])
                    typing(page, GPT2, whole[:-keys], whole[-keys:])
                    print(f"  server {max(memory) / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
