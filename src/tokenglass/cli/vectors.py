"""`tokenglass vectors`: train word vectors, question them and take them elsewhere."""

import re
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tokenglass.cli import vectors_display as display
from tokenglass.cli.options import Column, Encoding, Html, Json, Plot, Sources
from tokenglass.cli.output import check_pictures, report, tell
from tokenglass.errors import require
from tokenglass.vectors.settings import Method, Settings

if TYPE_CHECKING:
    from tokenglass.vectors.vectors import Vectors

app = typer.Typer(
    help="Learn a vector for each word, and question the space that they make.",
    rich_markup_mode=None,
)

FILE_NAME = re.compile(r".*\.(safetensors|txt|vec|bin|tsv|gz|bz2|xz|zst)", re.IGNORECASE)
FORMATS = "The extension picks the format: .safetensors, .txt, .bin (word2vec) or .tsv (Projector)."

Name = Annotated[
    str,
    Argument(
        metavar="VECTORS", help="A file of vectors, or a run or hub name for its token embeddings."
    ),
]
OurFile = Annotated[
    str, Argument(metavar="VECTORS", help="A .safetensors file that `vectors train` saved.")
]
Top = Annotated[int, Option(help="How many words to list.")]


@app.command()
def train(
    paths: Sources = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help=f"{FORMATS} Default: a new file under runs/.")
    ] = None,
    dim: Annotated[int, Option(help="Numbers in each word's vector.")] = Settings.dim,
    words: Annotated[int | None, Option(help="Keep only this many, the commonest.")] = None,
    min_count: Annotated[int, Option(help="Leave out rarer words.")] = Settings.min_count,
    window: Annotated[int, Option(help="How far a word looks to each side.")] = Settings.window,
    negatives: Annotated[int, Option(help="Impostors in each lesson.")] = Settings.negatives,
    subsample: Annotated[
        float, Option(help="Thin out words that are commoner than about this share; 0 is off.")
    ] = Settings.subsample,
    epochs: Annotated[
        int | None, Option(help="Passes over the text. Default: 5, and up to 50 for a short one.")
    ] = None,
    learning_rate: Annotated[
        float, Option(help="At the start; it falls to zero.")
    ] = Settings.learning_rate,
    seed: Annotated[int, Option(help="With --threads 1, a run repeats exactly.")] = Settings.seed,
    threads: Annotated[int | None, Option(help="Default: one a core, up to 16.")] = None,
    method: Annotated[
        Method, Option(help="svd factorises the table of counts instead.")
    ] = Settings.method,
    encoding: Encoding = None,
    column: Column = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Learn word vectors from your text, by skip-gram.

    --html saves the cloud, with a replay of its training, and --plot the loss.

    Example: tokenglass vectors train book.txt --dim 16 --words 600 --out book.safetensors
    """
    flags = {name: value for name, value in locals().items() if name in Settings.__annotations__}

    from tokenglass.text.reader import read_corpus
    from tokenglass.vectors.storage import new_files
    from tokenglass.vectors.vectors import Vectors

    check_pictures(html, plot)
    require(not (plot and method == "svd"), "The SVD has no loss to chart: leave out --plot.")
    out = new_files(out or _default_file(paths))[0]
    corpus = read_corpus(paths or (), encoding, column)
    tell(corpus.notices)
    with display.progress() as on_event:
        vectors = Vectors.train(corpus.documents, on_event=on_event, **flags)
    vectors.save(out)
    if html:
        vectors.cloud().save_html(html)
    assert vectors.training
    record = replace(vectors.training, out=str(out))
    report(record, lambda _: display.show_training(record, vectors), as_json, plot=plot)


@app.command()
def near(
    name: Name,
    word: Annotated[str, Argument(metavar="WORD", help="A word, or #ID for a row by its number.")],
    top: Top = 10,
    encoding: Encoding = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """List a word's neighbours, by cosine.

    Example: tokenglass vectors near book.safetensors dog
    """
    check_pictures(html, plot)
    report(_open(name, encoding).near(word, top), display.show_neighbours, as_json, html, plot)


@app.command()
def analogy(
    name: Name,
    words: Annotated[tuple[str, str, str], Argument(metavar="A B C", help="Three words.")],
    top: Top = 5,
    encoding: Encoding = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """A is to B as C is to what? Answers with those three excluded, and allowed.

    Example: tokenglass vectors analogy book.safetensors boy girl he
    """
    check_pictures(html, plot)
    report(_open(name, encoding).analogy(*words, top), display.show_analogy, as_json, html, plot)


@app.command()
def evaluate(
    name: Name,
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="[QUESTIONS]...",
            help="Files with four words a line, or two words and a rating. Default: a "
            "model-written set for the built-in stories.",
        ),
    ] = None,
    encoding: Encoding = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Score vectors on analogies and word similarities.

    Example: tokenglass vectors evaluate book.safetensors questions-words.txt wordsim353.tsv
    """
    check_pictures(html, plot)
    scores = _open(name, encoding).evaluate(*files or (), encoding=encoding)
    report(scores, display.show_evaluation, as_json, html, plot)


@app.command()
def cloud(
    name: Name,
    word: Annotated[str | None, Argument(metavar="[WORD]", help="Open with this selected.")] = None,
    words: Annotated[int, Option(help="How many to show, the commonest.")] = 1000,
    axes: Annotated[int, Option(help="2 or 3.")] = 3,
    encoding: Encoding = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Draw the space as a cloud to spin, search and click.

    Example: tokenglass vectors cloud book.safetensors dog --html cloud.html
    """
    check_pictures(html, plot)
    picture = _open(name, encoding).cloud(word, words=words, axes=axes)
    report(picture, lambda _: display.show_cloud(picture, html or plot), as_json, html, plot)


@app.command()
def lesson(
    name: OurFile,
    centre: Annotated[str, Argument(metavar="CENTRE", help="The word whose vector is taught.")],
    neighbour: Annotated[str, Argument(metavar="NEIGHBOUR", help="A word seen beside it.")],
    learning_rate: Annotated[float | None, Option(help="Default: training's first.")] = None,
    seed: Annotated[int, Option(help="Another seed draws other impostors.")] = 0,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Open up one step of training. The file stays as it is.

    Example: tokenglass vectors lesson book.safetensors dog ran
    """
    check_pictures(html, plot)
    step = _open(name).lesson(centre, neighbour, learning_rate=learning_rate, seed=seed)
    report(step, display.show_lesson, as_json, html, plot)


@app.command()
def pmi(
    name: OurFile,
    paths: Sources = None,
    min_count: Annotated[float, Option(help="Leave out pairs that meet less often.")] = 5,
    encoding: Encoding = None,
    column: Column = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Compare the learned dot products with the counts of the text that they came from.

    Example: tokenglass vectors pmi book.safetensors book.txt --plot pmi.png
    """
    from tokenglass.text.reader import read_corpus

    check_pictures(html, plot)
    vectors = _open(name)
    documents = read_corpus(paths, encoding, column).documents if paths else None
    report(vectors.pmi(documents, min_count=min_count), display.show_pmi, as_json, html, plot)


@app.command()
def convert(
    name: Name,
    out: Annotated[Path, Option(metavar="FILE", help=FORMATS)],
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Save vectors in another format.

    Example: tokenglass vectors convert book.safetensors --out book.bin
    """
    from tokenglass.results.vectors import VectorFiles
    from tokenglass.vectors.storage import new_files

    new_files(out)
    vectors = _open(name, encoding)
    files = [str(file) for file in vectors.save(out)]
    report(VectorFiles(files, vectors.vocab_size, vectors.dim), display.show_files, as_json)


def _open(name: str, encoding: str | None = None) -> Vectors:
    from tokenglass.vectors.vectors import Vectors

    # A mistyped file name is a missing file, and is not sent to the hub.
    if not Path(name).is_dir() and (Path(name).exists() or FILE_NAME.fullmatch(name)):
        vectors = Vectors.load(name, encoding)
        tell(vectors.notices)
        return vectors

    from tokenglass.api import load

    return load(name).vectors()


def _default_file(paths: list[str] | None) -> Path:
    stem = (Path(paths[0]).stem.strip("-") or "text") if paths else "stories"
    names = (f"{stem}-vectors{f'-{number}' if number > 1 else ''}" for number in count(1))
    return next(
        file for name in names if not (file := Path("runs", f"{name}.safetensors")).exists()
    )
