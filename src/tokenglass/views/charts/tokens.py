"""What each merge gains."""

import altair as alt

from tokenglass.errors import require
from tokenglass.results.tokens import MergeHistory
from tokenglass.views.charts.parts import chart_from, thinned, title
from tokenglass.views.look import Look
from tokenglass.views.registry import chart


@chart.register(MergeHistory)
def history_chart(history: MergeHistory, look: Look) -> alt.VConcatChart:
    merges = history.merges
    require(merges, "No merges were made, so there is nothing to chart: ask for one or more.")
    rows = chart_from(
        {"merge": i + 1, "characters": merges[i].chars_per_token, "count": merges[i].count}
        for i in thinned(len(merges), 600)
    )
    line = rows.mark_line(point=len(merges) <= 30).encode(
        alt.X("merge:Q").scale(nice=False).axis(grid=False, tickMinStep=1, tickCount=6)
    )
    lengths = line.encode(alt.Y("characters:Q", title="characters a token").scale(zero=False))
    counts = line.encode(
        alt.Y("count:Q", title="occurrences, on a log scale").scale(type="log").axis(grid=False)
    )
    size = {"width": look.width, "height": 170}
    return alt.vconcat(
        lengths.properties(title=title("Tokens grow longer", look), **size),
        counts.properties(title=title("Each elected pair is rarer", look), **size),
    )
