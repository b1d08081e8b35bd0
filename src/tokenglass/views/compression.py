"""The page of an archive's report."""

from tokenglass.results.compression import Compression
from tokenglass.views.blocks import Block, Figures, Note, Page, Table
from tokenglass.views.registry import chart_of, page


@page.register(Compression)
def compression_page(result: Compression) -> Page:
    figures = {"bytes before": result.original_bytes, "bytes in the archive": result.archive_bytes}
    if result.model_bytes:
        figures["bytes of model"] = result.model_bytes
    blocks: list[Block] = [Figures({caption: f"{size:,}" for caption, size in figures.items()})]
    if result.original_bytes:
        blocks.append(chart_of(result))
    rows = [(size.name, f"{size.bytes:,}") for size in result.sizes()]
    blocks += [Table({"": "text", "bytes": "number"}, rows), Note(" ".join(result.remarks()))]
    return Page(
        "Compression",
        "A byte that was expected takes few bits to write down, so the better predictor makes the "
        "smaller file. A plain file takes 8 bits a byte.",
        blocks,
    )
