"""The cloud, the lesson and the charts of word vectors."""

import json
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

import tokenglass as tg
from tokenglass.errors import TokenglassError
from tokenglass.results.labels import label
from tokenglass.views.packing import to_json
from tokenglass.views.vectors import cloud_view, lesson_view

MARKUP = "</script><img src=x onerror=alert(1)>"
AWKWARD = [MARKUP, "'\"\\&amp;", "\n\t\x1b\u202e", "W" * 60, "小狗", "مرحبا", "😀"]
BOXES = """async (selector) => {
    for (const _ of [0, 1]) await new Promise(requestAnimationFrame);
    return [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility()).map((e) => {
        const { left, top, right, bottom } = e.getBoundingClientRect();
        return [e.textContent, left, top + scrollY, right, bottom + scrollY];
    });
}"""
# Draws a saved page's view afresh, as a live page would, and keeps its handle.
MOUNT = """async ([name, data, options]) => {
    const at = {};
    for (const [file, source] of Object.entries(JSON.parse(window.modules.textContent))) {
        const linked = source.replace(/from "\\.\\/(.+?)"/g, (_, to) => `from "${at[to]}"`);
        at[file] = URL.createObjectURL(new Blob([linked], { type: "text/javascript" }));
    }
    const element = document.querySelector("[data-view]");
    element.replaceChildren();
    window.heard = [];
    const onSelect = (word) => heard.push(word);
    window.handle = await (await import(at[name])).render(element, data, { onSelect, ...options });
}"""


@pytest.fixture(scope="module")
def vectors():
    return tg.Vectors.train(dim=16, words=300, window=3, epochs=2, subsample=0, threads=1)


def labels(page):
    return {word: box for word, *box in page.evaluate(BOXES, ".cloud-labels span")}


def overlaps(boxes, slack=0):
    return [
        (a[0], b[0])
        for a, b in combinations(boxes, 2)
        if all(min(a[i + 2], b[i + 2]) - max(a[i], b[i]) > slack for i in (1, 2))
    ]


def listed(page):
    return page.locator(".cloud-list button:visible .token").all_inner_texts()


def sent(view):
    return json.loads(to_json(view.data))


def test_labels_never_overlap_or_leave_the_picture(show):
    words = [*AWKWARD, *(chr(0x4E00 + i) * (1 + i % 3) for i in range(300))]
    table = np.random.default_rng(0).normal(size=(len(words), 8))
    page = show(tg.Vectors.from_embeddings(words, table).cloud(MARKUP))
    assert page.locator("img").count() == 0
    for width, scheme, keys in [
        (390, "dark", ["ArrowLeft", "ArrowUp"]),
        (800, "light", ["+", "Shift+ArrowDown"]),
        (1920, "dark", ["+", "ArrowRight"]),
    ]:
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        for key in keys:
            page.press(".cloud-stage", key)
            (_, left, top, right, bottom), *boxes = page.evaluate(
                BOXES, ".cloud-stage, .cloud-labels span"
            )
            assert len(boxes) > 20
            assert overlaps(boxes) == []
            assert all(
                left <= b[1] and top <= b[2] and b[3] <= right and b[4] <= bottom for b in boxes
            )
            assert label(MARKUP) in [box[0] for box in boxes]
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_flat_cloud_puts_each_word_at_its_point(show, vectors):
    cloud = vectors.cloud(axes=2, words=12)
    page = show(cloud)
    expect(page.get_by_role("button", name="3-D")).to_be_disabled()
    assert f"keep {cloud.variance_kept:.1%}" in page.inner_text(".cloud")
    boxes = labels(page)
    points = cloud.points[[cloud.words.index(word) for word in boxes]]
    left, top, _, _ = np.transpose(list(boxes.values()))
    assert np.corrcoef(points[:, 0], left)[0, 1] > 0.98
    assert np.corrcoef(points[:, 1], top)[0, 1] < -0.999


def test_a_click_lists_the_neighbours_and_a_drag_spins(show, vectors):
    page = show(vectors.cloud(words=100))
    page.get_by_role("searchbox").fill("zzz")  # a click ends a search
    word, (left, top, right, bottom) = list(labels(page).items())[5]
    page.mouse.click((left + right) / 2, (top + bottom) / 2)
    near = vectors.near(word).neighbours
    assert listed(page) == [neighbour.word for neighbour in near]  # those not drawn as well
    assert page.locator(".cloud-list .number").all_inner_texts() == [
        f"{n.cosine:.3f}" for n in near
    ]
    assert page.inner_text(".row-lookup p").replace("−", "-").startswith(f"{vectors[word][0]:+.2f}")

    before = labels(page)[word]
    page.mouse.down()
    page.mouse.move(left + 120, top + 40)
    page.mouse.up()
    assert labels(page)[word] != before
    assert page.inner_text(".cloud-panel h3") == word


def test_the_keyboard_searches_and_walks_to_a_neighbour(show, vectors):
    page = show(vectors.cloud())
    page.get_by_role("searchbox").fill("zzz")
    assert page.inner_text(".cloud-panel h3") == "Not found"
    page.get_by_role("searchbox").fill("He")
    assert listed(page)[0] == "he"
    assert all("he" in word for word in listed(page))
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    nearest = vectors.near("he").neighbours[0].word
    expect(page.locator(".cloud-labels .chosen")).to_have_text(nearest)
    page.press(".cloud-stage", "Escape")
    expect(page.locator(".cloud-labels .chosen")).to_have_count(0)


def test_a_replay_runs_from_the_untrained_vectors_to_the_finished(show, vectors):
    page = show(vectors.cloud())
    page.emulate_media(reduced_motion="reduce")
    finished = labels(page)
    page.get_by_role("slider").press("Home")
    assert page.inner_text(".cloud-replay span") == "epoch 0.00, loss 4.16"
    assert labels(page) != finished
    page.get_by_role("slider").fill(str(len(vectors.cloud().replay) - 3))
    page.get_by_role("button", name="Replay").click()
    expect(page.locator(".cloud-replay span")).to_contain_text("epoch 2.00")
    assert labels(page) == finished


def test_a_new_frame_keeps_the_rotation_and_the_selection(show, vectors):
    page = show(cloud := vectors.cloud())
    page.emulate_media(reduced_motion="reduce")
    page.evaluate(MOUNT, ["cloud.js", sent(cloud_view(cloud)), {}])
    assert page.evaluate("[handle.select('zzz'), handle.select('he')]") == [False, True]
    page.locator(".cloud-list button").first.click()
    assert page.evaluate("heard") == [chosen := vectors.near("he").neighbours[0].word]
    unturned = labels(page)
    page.press(".cloud-stage", "ArrowLeft")
    turned = labels(page)

    other = tg.Vectors.from_embeddings(vectors.words, vectors.contexts)
    page.evaluate("(data) => handle.update(data)", sent(cloud_view(other.cloud(previous=cloud))))
    assert listed(page) == [neighbour.word for neighbour in other.near(chosen).neighbours]
    assert labels(page) != turned
    page.evaluate("(data) => handle.update(data)", sent(cloud_view(cloud)))
    assert labels(page) == turned != unturned


def test_a_lesson_unfolds_in_steps_with_its_own_numbers(show, vectors):
    page = show(lesson := vectors.lesson("he", "said"), width=390, dark=True)
    for row, verdict in zip(
        page.locator(".lesson-verdicts > div").all()[1:], lesson.verdicts, strict=True
    ):
        word, truth, dot, chance, loss, after = verdict.cells()
        assert row.inner_text().replace("−", "-").split() == [word, truth, dot, chance, loss, after]
    assert f"{lesson.loss:.3f} nats, and {lesson.loss_after:.3f}" in page.inner_text(".lesson-loss")
    cells = page.locator(".lesson-moves .row-strip").first.locator("i").all()
    assert cells[3].get_attribute("title").replace("−", "-") == f"3: {lesson.move[3]:+.4f}"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.evaluate(MOUNT, ["lesson.js", sent(lesson_view(lesson)), {"step": 0}])
    heights = set()
    for strips in (2, 7, 7, 14):
        assert page.locator(".row-strip:visible").count() == strips
        heights.add(page.locator(".lesson").bounding_box()["height"])
        page.press(".lesson-steps", "ArrowRight")
    assert len(heights) == 1
    page.evaluate("(data) => handle.update(data)", sent(lesson_view(vectors.lesson("she", "ran"))))
    assert page.inner_text(".lesson h3") == "The centre, she"


@pytest.mark.parametrize("name", ["training", "near", "analogy", "evaluation", "pmi"])
def test_pages_of_charts_fit_every_screen(show, vectors, name):
    awkward = tg.Vectors.from_embeddings(AWKWARD, vectors.table[: len(AWKWARD)])
    result, shown = {
        "training": lambda: (vectors.training, "6 ln 2, or 4.16"),
        "near": lambda: (awkward.near(MARKUP), "小狗"),
        "analogy": lambda: (awkward.analogy(*AWKWARD[:3]), "Inputs allowed"),
        "evaluation": lambda: (vectors.evaluate(), "present and past"),
        "pmi": lambda: (fit := vectors.pmi(), f"correlation is {fit.correlation:.3f}"),
    }[name]()
    page = show(result)
    assert shown in page.locator(".chart svg:visible").text_content()
    assert page.locator("img").count() == 0
    for width in (390, 720):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert overlaps(page.evaluate(BOXES, 'svg text:not([opacity="0"])'), slack=2) == []


def test_chart_files_name_their_words_without_overlap(vectors, browser, tmp_path):
    for result, least in [(vectors.cloud("he"), 80), (vectors.lesson("he", "said"), 6)]:
        result.save_plot(tmp_path / "chart.svg")
        with browser.new_page() as page:
            page.goto((tmp_path / "chart.svg").as_uri())
            boxes = page.evaluate(BOXES, "text")
        assert sum(box[0] in vectors.words for box in boxes) >= least
        assert overlaps(boxes, slack=1) == []


def test_results_with_nothing_to_chart_still_have_a_page(text, tmp_path):
    counted = tg.Vectors.train(text, dim=4, method="svd").training
    uncovered = tg.Vectors.from_embeddings(["x", "y"], np.eye(2)).evaluate()
    for result, shown in [(counted, "no loss to chart"), (uncovered, "0 of 550")]:
        assert shown in result._repr_html_()
        with pytest.raises(TokenglassError, match="to chart"):
            result.save_plot(tmp_path / "chart.svg")
