"""What holds for every page: it is offline, it fits, and a token stays text."""

import subprocess
import sys

import numpy as np
import pytest

from tokenglass.results import inference, inspection, tokens, training
from tokenglass.results.base import Picture
from tokenglass.results.labels import label
from tokenglass.views import document
from tokenglass.views.blocks import Page, View
from tokenglass.views.packing import pack

MARKUP = "</script><img src=x onerror=alert(1)>"
AWKWARD = [MARKUP, "<!--<script>", "'\"\\&amp;", "\n\t\x1b\u202e\uffff", " 中文", "w" * 60, MARKUP]
WITH_TOKENS = [
    *("tokens", "trees", "history", "training", "score", "trace", "lens", "attribution"),
    *("ablated heads", "ablated MLPs", "patched blocks", "patched positions", "contrast"),
]
# Pairs of labels in the visible chart that lie on top of each other.
COLLISIONS = """() => {
    const shown = [...document.querySelectorAll("svg text")].filter(
        (text) => text.checkVisibility({ opacityProperty: true }) && text.getBBox().width);
    const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]) > 2;
    return shown.flatMap((a, i) => shown.slice(i + 1).filter((b) => {
        const boxes = [a.getBoundingClientRect(), b.getBoundingClientRect()];
        return shared(...boxes, "left", "right") && shared(...boxes, "top", "bottom");
    }).map((b) => [a.textContent, b.textContent]));
}"""


def run_module(open_file, tmp_path, module, view, code, argument):
    """Runs `code(module, argument)` in a page that holds the module."""
    file = tmp_path / "page.html"
    file.write_text(document.standalone(Page("", "", [view])), encoding="utf-8")
    return open_file(file).evaluate(
        f"""async ([name, argument]) => {{
            const source = JSON.parse(document.getElementById("modules").textContent)[name];
            const address = URL.createObjectURL(new Blob([source], {{type: "text/javascript"}}));
            return ({code})(await import(address), argument);
        }}""",
        [module, argument],
    )


def test_the_examples_cover_every_picture(results):
    homes = {module.__name__ for module in (inference, inspection, tokens, training)}
    pictures = {kind for kind in Picture.__subclasses__() if kind.__module__ in homes}
    assert {type(result) for result in results().values()} == pictures


@pytest.mark.parametrize("name", [*WITH_TOKENS, "heads", "anatomy"])
def test_awkward_tokens_stay_text_and_fit_every_screen(results, show, name):
    page = show(results(AWKWARD)[name])
    assert page.locator("img").count() == 0
    assert name not in WITH_TOKENS or "</script><img" in page.inner_text("main")
    for width, scheme in [(390, "dark"), (720, "light"), (1920, "dark")]:
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator(".chart svg:visible").count() == page.locator(".chart").count()
        assert page.evaluate(COLLISIONS) == []


def test_charts_follow_the_system_like_the_page(results, show):
    page = show(results()["anatomy"])
    grounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
        chart = page.locator(".chart svg:visible > rect")
        assert chart.evaluate("rect => getComputedStyle(rect).fill") == ground
        grounds.add(ground)
    assert len(grounds) == 2


def test_the_policy_stops_a_script_that_is_not_ours(results, browser, tmp_path):
    file = tmp_path / "page.html"
    results()["tokens"].save_html(file)
    with file.open("a") as end:
        end.write("<script>document.title = 'ran'</script>")
    with browser.new_page(offline=True) as page:
        page.goto(file.as_uri())
        assert page.title() == "Tokens · tokenglass"


def test_notebook_cells_keep_to_themselves(results, open_file, tmp_path):
    first, second = results(["a", "b"])["score"], results([MARKUP, "d"])["trace"]
    file = tmp_path / "notebook.html"
    cells = first._repr_html_() + second._repr_html_()
    file.write_text(f"<!doctype html><meta charset=utf-8><h1>Mine</h1>{cells}", encoding="utf-8")
    page = open_file(file)

    assert page.evaluate("document.styleSheets.length + document.scripts.length") == 0
    assert page.frames[1].inner_text(".passage") == "ab"
    assert page.frames[2].locator(".word .token").nth(1).inner_text() == label(MARKUP)
    for number, frame in enumerate(page.frames[1:]):
        page.locator("iframe").nth(number).scroll_into_view_if_needed()
        page.locator("iframe:not([style*='480px'])").nth(number).wait_for()
        spare = frame.evaluate("innerHeight - document.querySelector('main').offsetHeight")
        assert 0 <= spare <= 2


def test_arrays_reach_the_browser_unchanged(open_file, results, tmp_path):
    arrays = [
        np.array([[0, 255], [7, 9]], np.uint8).T,
        np.array([0, 256, 65535], np.uint16),
        np.array([-(2**31), 151_935]),
        np.array([1e-30, -np.pi, np.inf], np.float32),
        np.zeros((0, 5), np.float32),
    ]
    code = "(m, all) => Promise.all(all.map(async (packed) => [...await m.unpack(packed)]))"
    view = View("lens", vars(results()["lens"]))
    unpacked = run_module(open_file, tmp_path, "arrays.js", view, code, list(map(pack, arrays)))
    assert unpacked == [array.ravel().tolist() for array in arrays]


def test_the_browser_spells_tokens_as_python_does(open_file, tmp_path):
    texts = [*AWKWARD, "😀", *map(chr, [*range(0x100), *range(0x2000, 0x2070)])]
    code = "(m, texts) => texts.map(m.label)"
    spelled = run_module(
        open_file, tmp_path, "labels.js", View("trees", {"trees": []}), code, texts
    )
    assert spelled == list(map(label, texts))


def test_a_page_with_no_chart_imports_neither_altair_nor_jax():
    code = (
        "import sys; from tokenglass.results.tokens import Tokens; "
        "import tokenglass.views.inspection; Tokens('', [], [], 0)._repr_html_(); "
        "print({'altair', 'jax'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
