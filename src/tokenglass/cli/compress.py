"""`tokenglass compress` and `tokenglass decompress`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tokenglass.cli.options import Html, Json, Plot
from tokenglass.cli.output import check_pictures, console, report, table
from tokenglass.cli.process import keep_freed_memory
from tokenglass.errors import require
from tokenglass.results.labels import inert

if TYPE_CHECKING:
    from tokenglass.results.compression import Compression, Decompression, Progressed


def compress(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="Any file, which is left as it is, or - for standard input."),
    ],
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="ARCHIVE", help="Default: FILE.tg")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            "--model",
            metavar="MODEL",
            help="A run, which goes into the archive, or a hub name. Default: learn from the file.",
        ),
    ] = None,
    fingerprint: Annotated[
        bool,
        Option(
            "--fingerprint", help="Leave the run out. The archive then opens only with that run."
        ),
    ] = False,
    compare: Annotated[bool, Option(help="Also try gzip, bzip2, xz, brotli and PPMd.")] = True,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Compress a file by predicting it, and check that the archive opens.

    Example: tokenglass compress book.txt

    Example: tokenglass compress letter.txt --model HuggingFaceTB/SmolLM2-135M
    """
    check_pictures(html, plot)
    require(str(out) != "-", "Standard output is for the report: give -o the name of a file.")
    spoken_for = {path.resolve() for path in (file, out) if path}
    for picture in filter(None, (html, plot)):
        require(
            picture.resolve() not in spoken_for,
            f"The picture would overwrite {picture}: give it another name.",
        )
    from tokenglass.compression import archive

    keep_freed_memory()
    with _progress() as on_event:
        result = archive.compress(
            file, out, model=model, fingerprint=fingerprint, compare=compare, on_event=on_event
        )
    report(result, _show_compression, as_json, html, plot)


def decompress(
    archive: Annotated[
        Path, Argument(metavar="ARCHIVE", help="What `compress` wrote, or - for standard input.")
    ],
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Or - for standard output. Default: ARCHIVE without .tg",
        ),
    ] = None,
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="For an archive made with --fingerprint."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Restore the file in an archive, byte for byte.

    Example: tokenglass decompress book.txt.tg -o copy.txt
    """
    is_piped = str(out) == "-"
    require(not (is_piped and as_json), "With -o - the output is the file: leave out --json.")

    from tokenglass.compression.archive import decompress

    keep_freed_memory()
    with _progress() as on_event:
        result = decompress(archive, out, model=model, on_event=on_event)
    if not is_piped:
        report(result, _show_decompression, as_json)


@contextmanager
def _progress() -> Iterator[Callable[["Progressed"], None]]:
    """A bar on a terminal. In a log, a line for each stage and then one every few seconds."""
    from rich.progress import Progress

    screen = console(stderr=True)
    with Progress(console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task, stage, logged = bar.add_task("starting", total=None), "", 0.0

        def on_event(event: Progressed) -> None:
            nonlocal stage, logged
            if event.stage != stage:
                bar.reset(task, total=event.total, description=event.stage)
            bar.update(task, completed=event.done)
            if not screen.is_terminal and (event.stage != stage or bar.get_time() > logged + 10):
                screen.print(f"{event.stage}: {event.done:,} of {event.total:,} bytes")
                logged = bar.get_time()
            stage = event.stage

        yield on_event


def _show_compression(result: Compression) -> None:
    out = console()
    out.print(
        f"Wrote {inert(str(result.archive))} and checked that it opens: {result.original_bytes:,} "
        f"bytes became {result.archive_bytes:,}, in {result.seconds:.1f} s.\n",
        soft_wrap=True,
    )
    rows = table("", "bytes>", "bits a byte>")
    for size in result.sizes():
        bits = "" if size.bits_per_byte is None else f"{size.bits_per_byte:,.3f}"
        rows.add_row(
            size.name, f"{size.bytes:,}", bits, style="" if size in result.rivals else "bold"
        )
    out.print(rows)
    out.print("\n" + inert(" ".join(result.remarks())), width=min(out.width, 100))


def _show_decompression(result: Decompression) -> None:
    print(
        f"Wrote {inert(str(result.file))}: {result.original_bytes:,} bytes, which match the "
        "original's checksum."
    )
