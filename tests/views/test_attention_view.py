import dataclasses

import numpy as np

PIXELS = "c => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"


def enlarge(page, name):
    page.get_by_title(name).click()
    page.get_by_role("heading", name=name).wait_for()


def row_shown(page):
    return [text for text in page.locator(".word small").all_text_contents() if text]


def spelled(weights):
    return [f"{weight:.4f}" for weight in weights]


def picture(canvas):
    pixels = np.array(canvas.evaluate(PIXELS)).reshape(-1, 4)
    return pixels.reshape(round(len(pixels) ** 0.5), -1, 4)


def test_every_row_reads_as_the_model_has_it(results, show):
    trace = results()["trace"]
    page = show(trace)
    enlarge(page, "Block 1, head 2")
    page.press(".sentence", "Home")
    for query, row in enumerate(trace["blocks.1.pattern"][2]):
        assert row_shown(page) == spelled(row[: query + 1])
        page.keyboard.press("ArrowRight")


def test_keys_choose_a_head_and_a_cell(results, show):
    trace = results()["trace"]
    page = show(trace)
    page.press(".heads", "ArrowRight")
    page.press(".heads", "ArrowDown")
    page.get_by_role("heading", name="Block 1, head 1").wait_for()
    assert row_shown(page) == spelled(trace["blocks.1.pattern"][1, -1])

    side = page.locator(".square").bounding_box()["width"] / len(trace.tokens)
    page.hover(".square", position={"x": 2.5 * side, "y": 4.5 * side})
    page.press(".square", "ArrowUp")
    weight = trace["blocks.1.pattern"][1, 3, 2]
    assert page.text_content(".readout") == f"query 3 ␣wagged→key 2 ␣dog{weight:.4f}"


def test_the_canvases_draw_the_pattern_in_both_themes(results, show):
    trace = results()["trace"]
    page = show(trace)
    enlarge(page, "Block 0, head 1")
    pattern = trace["blocks.0.pattern"][1]
    seen = np.tri(len(pattern), dtype=bool)
    by_weight = np.argsort(pattern[seen])

    light = picture(page.locator(".square canvas"))
    assert ((light[..., 3] > 0) == seen).all()
    assert (np.diff(light[seen][by_weight, 0]) <= 0).all()
    assert (picture(page.get_by_title("Block 0, head 1")) == light).all()

    page.emulate_media(color_scheme="dark")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    dark = picture(page.locator(".square canvas"))
    assert (np.diff(dark[seen][by_weight, 0]) >= 0).all()


def test_a_thumbnail_of_a_long_text_keeps_a_thin_stripe(results, show):
    trace = results([" a"] * 199)["trace"]
    page = show(dataclasses.replace(trace, activations={"blocks.7.pattern": np.eye(200)[None]}))
    red = picture(page.get_by_title("Block 7, head 0"))[..., 0]
    assert (red.diagonal() == picture(page.locator(".square canvas"))[0, 0, 0]).all()
    assert (red.diagonal(-1) > 200).all()


def test_weights_that_a_probe_changed_are_not_clipped(results, show):
    trace = results(["a"])["trace"]
    pattern = np.array([[[1, 0], [-0.25, 8.5]]], np.float32)
    page = show(dataclasses.replace(trace, activations={"blocks.0.pattern": pattern}))
    assert row_shown(page) == ["-0.2500", "8.5000"]


def test_a_trace_without_patterns_says_how_to_get_them(results, show):
    trace = dataclasses.replace(results()["trace"], activations={"embed": np.zeros((7, 96))})
    page = show(trace)
    assert 'only="pattern"' in page.inner_text(".lead")
    assert page.locator("td").all_text_contents() == ["embed", "7 × 96"]
