"""A lab started by the real command, and a browser in which an error fails the test."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import httpx
import jax
import pytest


class Lab:
    def __init__(self, folder, *arguments):
        cache = {
            "JAX_COMPILATION_CACHE_DIR": jax.config.values["jax_compilation_cache_dir"],
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.05",
        }
        command = ["-m", "tokenglass", "lab", *arguments, "--port", "0", "--no-browser", "--json"]
        self.folder = folder
        self.process = subprocess.Popen(
            [sys.executable, *command], cwd=folder, env=os.environ | cache, stdout=subprocess.PIPE
        )
        self.url = json.loads(self.process.stdout.readline())["url"]
        self.root, self.token = self.url.split("/?token=")
        self.port = urlsplit(self.url).port
        self.client = httpx.Client(base_url=self.root, trust_env=False, timeout=60)
        self.key = {"Authorization": f"Bearer {self.token}"}

    def ask(self, question, **details):
        return self.client.post(f"/api/{question}", json=details, headers=self.key)

    def until(self, holds):
        """The first status for which `holds` is true."""
        with self.client.stream("POST", "/api/status", headers=self.key) as response:
            return next(filter(holds, map(json.loads, response.iter_lines())))

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)


@pytest.fixture(scope="session")
def start_lab():
    @contextmanager
    def start(folder, *arguments):
        lab = Lab(folder, *arguments)
        try:
            yield lab
        finally:
            lab.client.close()
            lab.process.kill()
            lab.process.communicate()

    return start


@pytest.fixture(scope="session")
def lab(start_lab, trained, random_model, tmp_path_factory):
    """In a folder with one small run, and a model for each way that Inside differs."""
    folder = tmp_path_factory.mktemp("lab")
    shutil.copytree(trained.folder, folder / "runs" / "small")
    for kind in ("gpt2", "qwen3", "post-norm"):
        shutil.copytree(random_model(kind).folder, folder / kind)
    with start_lab(folder) as lab:
        yield lab


class Tab:
    """A Playwright page, with the lab's own moves."""

    def __init__(self, page, url):
        self.page, self.faults = page, []
        own = ("data:", "blob:", url if url.startswith("file:") else url.split("?")[0])
        page.set_default_timeout(45_000)
        page.on("request", lambda r: r.url.startswith(own) or self.faults.append(r.url))
        page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))

    def __getattr__(self, name):
        return getattr(self.page, name)

    def settle(self):
        self.page.wait_for_selector(".screen")
        self.page.wait_for_selector("[aria-busy=true]", state="detached")
        return self

    def press(self, name, within="main"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).first.click()
        return self.settle()

    def visit(self, screen):
        return self.press(screen, ".rail")

    def type(self, sentence):
        self.page.locator(".bar .sentence-box").fill(sentence)
        return self.settle()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def expects_refusals(self):
        """The browser logs each failed request, however well the page takes it."""
        self.faults[:] = [one for one in self.faults if "Failed to load resource" not in one]


@pytest.fixture
def open_tab(browser):
    """open_tab(url, width=1440, **choices) gives a Tab, with its first screen drawn."""
    tabs = []

    def open_tab(url, width=1440, **choices):
        size = {"width": width, "height": 900}
        tabs.append(Tab(browser.new_page(viewport=size, reduced_motion="reduce"), url))
        tabs[-1].goto(f"{url}#{urlencode(choices)}")
        return tabs[-1].settle()

    yield open_tab
    for tab in tabs:
        tab.close()
    assert not [fault for tab in tabs for fault in tab.faults]
