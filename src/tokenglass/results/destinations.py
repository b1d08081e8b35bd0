"""Where a picture may be saved."""

from pathlib import Path

from tokenglass.errors import require
from tokenglass.files import PathLike

PAGE_SUFFIXES, CHART_SUFFIXES = (".html", ".htm"), (".svg", ".png", ".pdf")


def check_pictures(html: PathLike | None = None, plot: PathLike | None = None) -> None:
    """Refuses a file that could not be written, before the work rather than after it."""
    for file in (html, plot):
        require(
            file is None or not Path(file).is_dir(), f"{file} is a folder: give the name of a file."
        )
    require(
        html is None or not Path(html).exists() or Path(html).suffix.lower() in PAGE_SUFFIXES,
        f"The page would overwrite {html}, which is no page: end the name in .html.",
    )
    require(
        plot is None or Path(plot).suffix.lower() in CHART_SUFFIXES,
        f"A chart cannot be saved as {plot}: end the name in .svg, .png or .pdf.",
    )
