"""The command line. A command imports its machinery only when it runs, so that help is instant."""

import errno
import os
import sys

import typer

from tokenglass.cli import (
    bpe,
    compare,
    compress,
    generate,
    guess,
    interventions,
    lab,
    readings,
    scaling,
    score,
    trace,
    train,
    vectors,
)
from tokenglass.cli.output import fail, prepare_streams
from tokenglass.cli.process import collect_garbage_seldom
from tokenglass.errors import TokenglassError

app = typer.Typer(
    help="Train a language model on your own text in a minute, and see every number inside it.",
    epilog="Start with: tokenglass train",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    train.train, lab.lab, generate.generate, score.score, trace.trace,
    readings.lens, readings.attribute, readings.heads, readings.contrast, readings.info,
    interventions.ablate, interventions.patch,
    compress.compress, compress.decompress, guess.guess, compare.compare,
):  # fmt: skip
    app.command()(command)
app.add_typer(bpe.app, name="bpe")
app.add_typer(vectors.app, name="vectors")
app.add_typer(scaling.app, name="scaling")


def main() -> None:
    collect_garbage_seldom()
    prepare_streams()
    try:
        status = app(sys.argv[1:] or ["--help"], "tokenglass", standalone_mode=False)
        sys.stdout.flush()
    except TokenglassError as error:
        fail(str(error))
    except typer.TyperException as error:
        fail(f"{' '.join(error.format_message().split()).rstrip('.')}. See --help.", status=2)
    except BrokenPipeError:  # `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except OSError as error:
        if os.name == "nt" and error.errno == errno.EINVAL and not error.filename:
            os._exit(1)  # how Windows tells of a closed pipe
        place = error.filename2 or error.filename or "a file"
        fail(
            f"Cannot use {place} ({error.strerror or error}): check the path, its permissions and "
            "the disk."
        )
    except MemoryError:
        fail("Memory ran out: try a smaller text or model.")
    sys.exit(status)
