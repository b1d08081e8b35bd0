"""An archive's size beside those of ordinary compressors."""

import altair as alt

from tokenglass.results.compression import Compression
from tokenglass.views.charts.parts import NAMES_AXIS, ROW, chart_from, title
from tokenglass.views.look import Look
from tokenglass.views.registry import chart


@chart.register(Compression)
def sizes_chart(result: Compression, look: Look) -> alt.LayerChart:
    sizes = {size: size.bits_per_byte or 0.0 for size in result.sizes()}
    # A large model would flatten every other bar, so its own is cut short.
    others = [bits for size, bits in sizes.items() if size in result.rivals]
    reach = min(max(sizes.values()), 1.5 * max([result.bits_per_byte or 0, *others])) or 8
    rows = chart_from(
        {
            "name": size.name,
            "bits": min(bits, reach),
            "text": f"{bits:,.3f}" if bits < 100 else f"{bits:,.0f}",
            "kind": "rival" if size in result.rivals else "cut" if bits > reach else "ours",
        }
        for size, bits in sizes.items()
    ).encode(alt.Y("name:N", sort=None, title=None).axis(**NAMES_AXIS))
    width = look.width - (130 if look.narrow else 160)
    colours = alt.Scale(domain=["rival", "ours", "cut"], range=[look.muted, look.accent, look.warm])
    bars = rows.mark_bar().encode(
        alt.X("bits:Q", title="bits a byte")
        .scale(domain=[0, reach], nice=False)
        .axis(tickCount=max(2, width // 70)),
        alt.Color("kind:N", legend=None, scale=colours),
    )
    numbers = rows.mark_text(align="right", x=width + 44, aria=False).encode(text="text:N")
    notes = ["The orange bar runs off the chart."] if max(sizes.values()) > reach else []
    return (bars + numbers).properties(
        width=width, height=ROW * len(sizes), title=title("Smaller is better", look, *notes)
    )
