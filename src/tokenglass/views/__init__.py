"""Pictures of results: a page for the browser or the notebook, and a chart for print.

The results in `results/NAME.py` are drawn by `views/NAME.py` and `views/charts/NAME.py`, which
are imported when first needed. Either may register a page or a chart:

    @page.register(Score)
    def score_page(score: Score) -> Page:
        return Page("Surprise", "What to look for.", [View("surprise", {...}), chart_of(score)])

    @chart.register(Score)
    def score_chart(score: Score, look: Look) -> alt.Chart:
        return alt.Chart(...).mark_bar(color=look.accent).properties(width=look.width)

`View("surprise", data)` calls `render(element, data)` of `js/surprise.js`, and brings along the
modules that it imports and any style sheet of the same name. The NumPy arrays in `data` travel
packed, for `unpack` of `js/arrays.js`. A chart takes its colours and its width from `look`, since
a page holds it light and dark, wide and narrow.
"""

from pathlib import Path

from tokenglass.files import PathLike, atomically, write_text
from tokenglass.results.destinations import check_pictures
from tokenglass.views import document, printing, registry


def save_html(result: object, path: PathLike) -> None:
    check_pictures(html=path)
    write_text(path, document.standalone(registry.page_of(result)))


def notebook_html(result: object) -> str:
    return document.framed(registry.page_of(result))


def save_plot(result: object, path: PathLike) -> None:
    check_pictures(plot=path)
    picture = printing.to_file(registry.chart_of(result).draw, Path(path).suffix.lower())
    with atomically(path) as draft:
        draft.write_bytes(picture)
