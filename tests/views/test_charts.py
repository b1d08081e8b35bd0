import dataclasses
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from tokenglass.errors import TokenglassError
from tokenglass.results.tokens import MergeHistory
from tokenglass.views import printing, registry
from tokenglass.views.look import Look

CHARTED = [
    *("training", "history", "score", "lens", "attribution", "heads", "contrast", "anatomy"),
    *("ablated heads", "ablated MLPs", "patched blocks", "patched positions"),
]


@pytest.fixture
def plot(tmp_path):
    def plot(result):
        result.save_plot(tmp_path / "chart.svg")
        return ElementTree.parse(tmp_path / "chart.svg").getroot()

    return plot


def written(svg):
    return ["".join(text.itertext()) for text in svg.iterfind(".//{*}text")]


def marks(svg, kind):
    """The values behind each mark, from the description that Vega gives it."""
    labels = [e.get("aria-label") for e in svg.iterfind(f".//*[@aria-roledescription='{kind}']")]
    return [dict(re.findall(r"(\w[\w ]*): ([^;]*)", text.replace("−", "-"))) for text in labels]


@pytest.mark.parametrize("name", CHARTED)
def test_a_chart_is_valid_vega_lite_and_draws_marks(results, plot, name):
    result = results()[name]
    registry.chart_of(result).draw(Look.of()).to_dict(validate=True)
    drawn = plot(result).findall(".//{*}path[@role='graphics-symbol']")
    assert len(drawn) >= 2


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_extension_chooses_the_format(results, tmp_path, name, start):
    results()["score"].save_plot(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_refusals_name_the_remedy_and_write_nothing(results, tmp_path):
    for result, name, remedy in [
        (results()["score"], "chart.jpg", r"\.svg, \.png or \.pdf"),
        (results()["score"], "", "is a folder"),
        (results()["trace"], "chart.svg", "Trace has no chart.*save_html"),
        (MergeHistory([], 257, 60, 1.0), "chart.svg", "No merges"),
    ]:
        with pytest.raises(TokenglassError, match=remedy):
            result.save_plot(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_bars_hold_each_tokens_cost_even_when_tokens_repeat(results, plot):
    score = results([" a", " b", " a"])["score"]
    costs = [float(bar["nats"]) for bar in marks(plot(score), "bar")]
    assert costs == pytest.approx(score.nats.tolist())


def test_attributions_bars_sum_to_the_whole(results, plot):
    attribution = results()["attribution"]
    bars = {bar["part"]: float(bar["added"]) for bar in marks(plot(attribution), "bar")}
    assert "all others" in bars
    assert sum(bars.values()) == pytest.approx(attribution.total, abs=1e-5)


def test_a_heatmap_has_a_cell_for_each_block_and_head(results, plot):
    result = results()["ablated heads"]
    svg = plot(result)
    cells = {(int(c["block"]), int(c["head"])): c["change"] for c in marks(svg, "rect mark")}
    for index, effect in np.ndenumerate(result.effects):
        assert float(cells[index]) == pytest.approx(effect)
        assert f"{effect:.2f}" in written(svg)


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_effects_of_nothing_still_draw(results, plot, value):
    result = dataclasses.replace(results()["ablated heads"], effects=np.full((2, 3), value))
    assert "From -1.50, with one head set to zero." in written(plot(result))


def test_the_loss_curves_two_axes_agree(results):
    training = results()["training"]
    spec = printing.specification(registry.chart_of(training).draw, Look.of())
    nats, bits = (layer["encoding"]["y"]["scale"]["domain"][1] for layer in spec["layer"])
    assert training.val_loss * bits / nats == pytest.approx(training.val_bits_per_char, abs=1e-3)

    rows = spec["datasets"][spec["layer"][0]["layer"][0]["data"]["name"]]
    gzip = [row["nats"] * bits / nats for row in rows if row["curve"].startswith("gzip")]
    assert gzip == pytest.approx([3.4, 3.4])


def test_a_run_in_progress_has_no_final_figure(results, plot):
    finished = results()["training"]
    assert [float(point["nats a token"]) for point in marks(plot(finished), "point")] == [6.32, 1.1]
    begun = dataclasses.replace(finished, metrics=[], steps=0, val_loss=None)
    assert [float(point["nats a token"]) for point in marks(plot(begun), "point")] == [6.32]


def test_a_character_in_no_font_is_escaped(results, plot):
    labels = written(plot(results(["é", "a\u0379"])["score"]))
    assert {"é", r"a\u0379"} <= set(labels)


@pytest.mark.skipif(sys.platform != "linux", reason="hides the fonts through fontconfig")
def test_without_system_fonts_blanks_and_chinese_are_escaped(tmp_path):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    code = "from tokenglass.views.glyphs import drawable; print(ascii(drawable('␣↵中é')))"
    hidden = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}
    printed = subprocess.check_output([sys.executable, "-c", code], env=hidden, text=True)
    assert printed.strip() == ascii(r"\u2423\u21b5\u4e2dé")
