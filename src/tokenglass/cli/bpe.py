"""`tokenglass bpe train`, `encode` and `explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tokenglass.cli.options import Column, Encoding, Html, Json, Plot, Sources, Text
from tokenglass.cli.output import (
    check_pictures,
    console,
    open_model,
    report,
    table,
    tell,
    text_argument,
)
from tokenglass.errors import require
from tokenglass.files import require_new
from tokenglass.results.labels import label

if TYPE_CHECKING:
    from rich.tree import Tree

    from tokenglass.results.tokens import MergeHistory, MergeTree, MergeTrees, Tokens
    from tokenglass.text.tokenizer import Tokenizer

app = typer.Typer(
    help="Grow a tokenizer by byte-pair encoding, and see how it splits text.",
    rich_markup_mode=None,
)

TokenizerName = Annotated[
    str, Argument(metavar="TOKENIZER", help="A run, or what `bpe train --out` wrote.")
]
AsOf = Annotated[int | None, Option(help="Use only this many of its merges.")]


@app.command()
def train(
    paths: Sources = None,
    merges: Annotated[int | None, Option(help="How many merges to make. Default: 300.")] = None,
    chars: Annotated[
        bool, Option("--chars", help="Make none: one token for each character.")
    ] = False,
    from_: Annotated[
        str | None, Option("--from", metavar="TOKENIZER", help="Merge further from this one.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Save it in this .json file, or in this folder.")
    ] = None,
    encoding: Encoding = None,
    column: Column = None,
    as_json: Json = False,
    html: Html = None,
    plot: Plot = None,
) -> None:
    """Elect merges, the commonest pair first.

    Example: tokenglass bpe train book.txt --merges 300 --out book.json
    """
    from tokenglass.text.reader import read_corpus
    from tokenglass.text.tokenizer import Tokenizer
    from tokenglass.text.tokenizer_json import file_at

    require(not (chars and merges), "--chars makes no merges: leave out --merges.")
    merges = 0 if chars else 300 if merges is None else merges
    check_pictures(html, plot)
    if out:
        require_new(file_at(out))
    earlier = Tokenizer.load(from_) if from_ else None
    corpus = read_corpus(paths or (), encoding, column)
    grow = earlier.merge_further if earlier else Tokenizer.train
    tokenizer = grow(corpus.documents, merges)
    tell(corpus.notices + tokenizer.ran_out(merges + (len(earlier.counts) if earlier else 0)))
    if out:
        tokenizer.save(out)
    report(tokenizer.history, show_history, as_json, html, plot)


@app.command()
def encode(
    tokenizer: TokenizerName,
    text: Text,
    merges: AsOf = None,
    encoding: Encoding = None,
    as_json: Json = False,
    html: Html = None,
) -> None:
    """Split a text into tokens. TOKENIZER may also be a pretrained model.

    Example: tokenglass bpe encode runs/stories "The dog wagged his tail." --merges 50
    """
    from tokenglass.text.tokenizer_json import file_at, is_ours

    check_pictures(html)
    file = file_at(tokenizer)
    stands_alone = Path(tokenizer).is_file() or (
        file.is_file() and not file.with_name("config.json").exists()
    )
    if merges is None and not (stands_alone or is_ours(file)):
        vocabulary = open_model(tokenizer, None).tokenizer
    else:
        vocabulary = _as_of(tokenizer, merges)
    report(vocabulary.split(text_argument(text, encoding)), show_tokens, as_json, html)


@app.command()
def explain(
    tokenizer: TokenizerName,
    text: Text,
    merges: AsOf = None,
    as_json: Json = False,
    html: Html = None,
) -> None:
    """Show the merges that built each token of a text.

    Example: tokenglass bpe explain runs/stories " wagged"
    """
    check_pictures(html)
    report(_as_of(tokenizer, merges).explain(text_argument(text)), show_trees, as_json, html)


def _as_of(path: str, merges: int | None) -> Tokenizer:
    from tokenglass.text.tokenizer import Tokenizer

    tokenizer = Tokenizer.load(path)
    return tokenizer if merges is None else tokenizer.as_of(merges)


def show_history(history: MergeHistory) -> None:
    rows = table("merge>", "token", "count>", "characters a token>")
    for number, merge in enumerate(history.merges, 1):
        if number <= 20 or number > len(history.merges) - 5:
            rows.add_row(
                str(number), label(merge.text), f"{merge.count:,}", f"{merge.chars_per_token:.2f}"
            )
        elif number == 21:
            rows.add_row("…")
    if history.merges:
        console().print(rows)
    console().print(
        f"{len(history.merges):,} merges give {history.symbols:,} symbols in a vocabulary of "
        f"{history.vocab_size:,}, and {history.chars_per_token:.2f} characters a token."
    )


def show_tokens(split: Tokens) -> None:
    print(" ".join(label(token.bytes) for token in split.tokens))
    print(" ".join(map(str, split.ids)))
    print(f"{len(split.ids):,} tokens, {split.chars_per_token:.2f} characters a token")


def show_trees(explained: MergeTrees) -> None:
    from rich.text import Text
    from rich.tree import Tree

    def branch(tree: MergeTree) -> Tree:
        origin = f"  merge {tree.merge}, of {tree.count:,} pairs" if tree.merge else ""
        node = Tree(
            Text.assemble(label(tree.bytes), (f"  id {tree.id}{origin}", "dim")), guide_style="dim"
        )
        node.children = [branch(part) for part in tree.parts]
        return node

    for tree in explained.trees:
        console().print(branch(tree))
