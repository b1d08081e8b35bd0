"""The tokenizer's pages."""

from tokenglass.results.labels import piece_text
from tokenglass.results.tokens import MergeHistory, MergeTrees, Tokens
from tokenglass.views.blocks import Block, Figures, Heading, Note, Page, View
from tokenglass.views.registry import chart_of, page


@page.register(Tokens)
def tokens_page(split: Tokens) -> Page:
    figures = {
        "tokens": f"{len(split.ids):,}",
        "characters": f"{len(split.text):,}",
        "characters a token": f"{split.chars_per_token:.2f}",
    }
    data = {
        "texts": [piece_text(token.bytes) for token in split.tokens],
        "captions": split.ids,
        "noun": "Tokens",
        "asText": True,
    }
    return Page(
        "Tokens",
        "The model never sees letters, only the ids under these pieces. Common words are one "
        "token, and rare ones break up. ␣ is a space, ↵ a newline, and <E4> part of a character.",
        [Figures(figures), View("tokens", data)],
    )


@page.register(MergeTrees)
def trees_page(explained: MergeTrees) -> Page:
    return Page(
        "Merge trees",
        "Each token stands over the two that were joined to make it. Under it are the number of "
        "that merge, and how often the pair occurred when it was elected.",
        [View("trees", {"trees": explained.trees})],
    )


@page.register(MergeHistory)
def history_page(history: MergeHistory) -> Page:
    figures = {
        "merges": f"{len(history.merges):,}",
        "tokens in the vocabulary": f"{history.vocab_size:,}",
        "characters a token": f"{history.chars_per_token:.2f}",
    }
    data = {
        "texts": [merge.text for merge in history.merges],
        "captions": [f"#{n:,} · {merge.count:,}×" for n, merge in enumerate(history.merges, 1)],
        "noun": "Merges",
        "asText": False,
    }
    merges: list[Block] = [chart_of(history), Heading("In order of election"), View("tokens", data)]
    if not history.merges:
        merges = [Note("No merges were made, so each token is one character.")]
    return Page(
        "Merges",
        "Each merge joins the most frequent pair of neighbours into a new token. The first few "
        "shorten the text the most; later ones find whole words, and each gains less.",
        [Figures(figures), *merges],
    )
