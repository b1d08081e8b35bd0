"""Growing a tokenizer on 30 MB, and encoding 30 MB more, beside the Rust libraries.

The text is the folder's large.txt, if it has one of 60 MB. If not, it is Python source: files
drawn at random from this installation and its packages, no two alike.
"""

import json
import random
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from timing import compare, in_turn, timed

import tokenglass as tg
from tokenglass.hardware import cores
from tokenglass.text.pattern import WORD

SIZE, MERGES = 30_000_000, 8000


def _documents(data: Path) -> Iterator[str]:
    large = data / "large.txt"
    if large.is_file() and large.stat().st_size >= 2.05 * SIZE:
        with large.open(encoding="utf-8") as file:
            while lines := file.readlines(20_000):
                yield "".join(lines)
        return
    folders = {sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")}
    files = sorted({file for folder in folders for file in Path(folder).rglob("*.py")})
    random.Random(0).shuffle(files)
    for file in files:
        yield file.read_text("utf-8", errors="ignore")


@cache
def two_texts(data: Path) -> tuple[list[str], list[str]]:
    """Two lots of documents, of 30 MB each."""
    lots: tuple[list[str], list[str]] = ([], [])
    size, seen = 0, {""}
    for document in _documents(data):
        if document not in seen:
            seen.add(document)
            lots[size // SIZE].append(document)
            size += len(document.encode())
            if size >= 2 * SIZE:
                return lots
    raise SystemExit(f"This installation has too little source: put a large.txt in {data}.")


def growing(data: Path) -> None:
    import gigatoken
    import rustbpe
    import tokenizers

    documents, vocab_size = two_texts(data)[0], 256 + MERGES
    joined = "".join(documents).encode()

    def library() -> None:
        tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
        trainer = tokenizers.trainers.BpeTrainer(
            vocab_size=vocab_size, initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train_from_iterator(documents, trainer)

    tg.Tokenizer.train("Loads the compiled loops. 🙂", 1)
    sides = {
        "tokenglass": lambda: tg.Tokenizer.train(documents, MERGES),
        "rustbpe": lambda: rustbpe.Tokenizer().train_from_iterator(
            iter(documents), vocab_size, pattern=WORD
        ),
        "tokenizers": library,
        "gigatoken": lambda: gigatoken.train_bpe(joined, vocab_size, []),
    }
    figures = in_turn({name: partial(timed, side) for name, side in sides.items()})
    title, fastest = f"{MERGES:,} merges on 30 MB", figures.pop("gigatoken")
    compare(title, figures, "s")
    compare(title, {"tokenglass": figures["tokenglass"], "gigatoken": fastest}, "s")


def encoding(data: Path) -> None:
    import gigatoken
    import tiktoken
    import tokenizers

    seen, unseen = two_texts(data)
    ours = tg.Tokenizer.train(seen, MERGES)
    with tempfile.TemporaryDirectory() as folder:
        ours.save(folder)
        saved = json.loads(Path(folder, "tokenizer.json").read_bytes())
    # The same merges under GPT-2's own pattern, for which the libraries have their fastest code.
    saved["pre_tokenizer"] = saved["decoder"] | {"use_regex": True}
    del saved["model"]["tokenglass"]
    library = tokenizers.Tokenizer.from_str(json.dumps(saved))
    ranks = {piece: token for token, piece in enumerate(ours.pieces) if token != ours.start_id}
    openai = tiktoken.Encoding("ours", pat_str=WORD, mergeable_ranks=ranks, special_tokens={})
    as_bytes = [document.encode() for document in unseen]

    def new_gigatoken() -> gigatoken.Tokenizer:  # it remembers the words that it has met
        return gigatoken.Tokenizer.from_json(json.dumps(saved))

    pairs = zip(ours.encode_all(unseen), new_gigatoken().encode_batch(as_bytes), strict=True)
    alike = np.mean([np.array_equal(mine, np.asarray(theirs)) for mine, theirs in pairs])
    print(f"Documents with the same ids as gigatoken's: {alike:.1%}")

    def speed(encode: Callable[..., object], texts: object) -> float:
        return SIZE / 1e6 / timed(partial(encode, texts))

    fast = {
        "tokenglass": lambda: speed(ours.encode_all, unseen),
        "gigatoken": lambda: speed(new_gigatoken().encode_batch, as_bytes),
    }
    slow = {
        "tiktoken": lambda: speed(
            partial(openai.encode_ordinary_batch, num_threads=cores()), unseen
        ),
        "tokenizers": lambda: speed(library.encode_batch_fast, unseen),
    }
    compare("Encoding 30 MB never seen", in_turn(fast, 25) | in_turn(slow, 1), "MB/s")


ROWS: dict[str, Callable[[Path], None]] = {"bpe": growing, "encoding": encoding}
