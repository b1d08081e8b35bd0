"""The Python interface: `train`, `load`, and the Model that both return."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tokenglass.compression.game import LetterGame, TokenGame, Unit, new_game
from tokenglass.compression.passages import held_out_text
from tokenglass.errors import require
from tokenglass.files import PathLike
from tokenglass.inference import generation, scoring
from tokenglass.inference.score_table import RowUnit, score_table
from tokenglass.inspection import interventions, tracing
from tokenglass.inspection.anatomy import anatomy
from tokenglass.inspection.attribution import attribute
from tokenglass.inspection.heads import head_scores
from tokenglass.inspection.interventions import Ablation
from tokenglass.inspection.parts import Part, name_parts
from tokenglass.inspection.prompt import Target
from tokenglass.inspection.stream import contrast, lens
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import keep_compiled_code
from tokenglass.model.probes import Probe, guarded
from tokenglass.model.weights import count_weights
from tokenglass.results.compression import Compression
from tokenglass.results.inference import Generation, Score, ScoreTable, Written
from tokenglass.results.inspection import (
    Anatomy,
    Attribution,
    Contrast,
    Effects,
    HeadScores,
    Intervention,
    Lens,
    Trace,
)
from tokenglass.results.training import Training
from tokenglass.results.vectors import Neighbours
from tokenglass.store import run as runs
from tokenglass.store.folder import load_model
from tokenglass.store.hub import find_model
from tokenglass.text.tables import Table, read_table
from tokenglass.vectors.vectors import Vectors


def train(
    *paths: PathLike, on_event: Callable[[Any], object] | None = None, **flags: Any
) -> "Model":
    """Trains on files and folders, on `text=`, or else on the built-in stories, and saves a run.

    The keywords are the flags of `tokenglass train`: `seconds=30`, `preset="scribe"`, `from_=...`.
    `on_event` hears of each step and reading. Ctrl-C saves the run and returns it as it stands.
    """
    from tokenglass.training import train as training  # optax is slow to import
    from tokenglass.training.settings import Settings

    return load(Path(training.train(Settings(paths, **flags), on_event or (lambda _: None)).run))


def load(model: PathLike, snapshot: int | None = None) -> "Model":
    """Opens a run, a model folder or a hub name; with `snapshot`, a run as it was at that step."""
    keep_compiled_code()
    folder = find_model(model)
    if snapshot is None:
        return Model(str(model), folder, load_model(folder), runs.load_record(folder))
    return Model(str(model), folder, load_model(folder, runs.find_snapshot(folder, snapshot)), None)


class Model:
    """A model to write with, score by and look into.

    One that was trained here also has the fields of its `training`, such as `val_bits_per_char`.
    """

    def __init__(
        self, name: str, folder: Path, core: LanguageModel, training: Training | None
    ) -> None:
        self.name, self.folder, self.training = name, folder, training
        self.config, self.weights, self.tokenizer = core.config, core.weights, core.tokenizer
        self.params, self.vocab_size = count_weights(core.config), core.config.vocab_size
        self._core = core
        self._opened: tuple[object, Vectors] | None = None  # a table, and the same as vectors

    def __getattr__(self, name: str) -> Any:
        if name in Training.__dataclass_fields__ and self.training:
            return getattr(self.training, name)
        raise AttributeError(f"This Model has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {self.params:,} weights)"

    def generate(self, prompt: str = "", **options: Any) -> Generation:
        """Continues `prompt`.

        Options: tokens=200, temperature=0.8, top_k=50, top_p=1.0, stop=(), seed=None, samples=1,
        and probe.
        """
        return generation.final(self.stream(prompt, **options))

    def stream(
        self, prompt: str = "", *, probe: Probe | None = None, **options: Any
    ) -> Iterator[Written | Generation]:
        """As `generate`, but yields text as it is written, and then the whole result."""
        return generation.stream(self._core, prompt, probe=guarded(probe), **options)

    def score(self, text: str, *, stride: int | None = None, probe: Probe | None = None) -> Score:
        """What each token of `text` costs, and what the model expected instead."""
        return scoring.score_texts(self._core, [text], stride, guarded(probe))[0]

    def score_table(
        self,
        texts: Sequence[str] | None = None,
        *,
        file: PathLike | None = None,
        column: str | None = None,
        encoding: str | None = None,
        by: RowUnit = "row",
        stride: int | None = None,
        probe: Probe | None = None,
    ) -> ScoreTable:
        """Scores many texts in batches: a list, or a column of a CSV or JSON Lines file."""
        require((texts is None) != (file is None), "Give either a list of texts or file=.")
        if file is not None:
            table = read_table(file, column, encoding)
        else:
            listed = [texts] if isinstance(texts, str) else list(texts)  # type: ignore[arg-type]
            require(
                all(isinstance(text, str) for text in listed),
                'Each text must be a str: put "" in place of a missing one.',
            )
            table = Table(listed, [{} for _ in listed])
        return score_table(self._core, table, by, stride, guarded(probe))

    def trace(
        self, text: str, *, only: str | Sequence[str] | None = None, probe: Probe | None = None
    ) -> Trace:
        """Every activation by name; or `only` some, as in "pattern" or "blocks.0.*"."""
        return tracing.trace(self._core, text, only, guarded(probe))

    def lens(self, text: str, *, top: int = 5) -> Lens:
        """What the model would guess at each depth, and the size of the stream there."""
        return lens(self._core, text, top)

    def attribute(
        self, text: str, *, target: Target | None = None, versus: Target | None = None
    ) -> Attribution:
        """What each head and MLP adds to the logit of `target`, or of the model's own guess."""
        return attribute(self._core, text, target, versus)

    def head_scores(self, *, seed: int = 0) -> HeadScores:
        """How much each head behaves as a previous-token head, and as an induction head."""
        return head_scores(self._core, seed)

    def contrast(self, first: str, second: str, *, word: str | None = None) -> Contrast:
        """How alike a word's vectors are in two sentences, at each depth."""
        return contrast(self._core, first, second, word)

    def vectors(self) -> Vectors:
        """The embedding table as word vectors: for neighbours, analogies and the cloud."""
        texts = list(map(self.tokenizer.token_text, range(self.tokenizer.vocab_size)))
        return Vectors.from_embeddings(texts, np.asarray(self.weights["embed"])[: len(texts)])

    def nearest(self, token: str, *, top: int = 10) -> Neighbours:
        """The tokens whose embeddings are at the smallest angle to that of `token`."""
        table = self.weights["embed"]
        if self._opened is None or self._opened[0] is not table:  # users may swap in their own
            self._opened = table, self.vectors()
        return self._opened[1].near(token, top)

    def anatomy(self) -> Anatomy:
        """The model's shape, and how many weights each part has."""
        return anatomy(self._core, runs.snapshot_steps(self.folder))

    def ablate(
        self,
        text: str,
        *,
        by: Part = "head",
        how: Ablation = "zero",
        target: Target | None = None,
        versus: Target | None = None,
        layer: int | None = None,
        head: int | None = None,
        parts: str | Sequence[str] = (),
    ) -> Effects | Intervention:
        """Switches off each head, MLP or block in turn, and measures the next token.

        `layer` and `head` choose just one. `parts` switches several off together: "9.6" is a head,
        "9.mlp" an MLP and "9" a block.
        """
        named = name_parts(parts, by, layer, head)
        if named:
            return interventions.switch_off(self._core, text, named, how, target, versus)
        return interventions.ablate(self._core, text, by, how, target, versus)

    def patch(
        self,
        clean: str,
        corrupted: str,
        *,
        by: Part = "head",
        target: Target | None = None,
        versus: Target | None = None,
    ) -> Effects:
        """Runs `corrupted`, with each part in turn given its activation from `clean`."""
        return interventions.patch(self._core, clean, corrupted, by, target, versus)

    def compress(
        self, source: PathLike | bytes, out: PathLike | None = None, **options: Any
    ) -> Compression:
        """`tokenglass.compress` with this model. Options: fingerprint, compare and on_event."""
        from tokenglass.compression.archive import compress  # Numba is slow to import

        is_local = self.folder == Path(self.name)
        return compress(source, out, model=self._core if is_local else self.name, **options)

    def game(
        self,
        text: str | None = None,
        *,
        by: Unit = "token",
        rounds: int | None = None,
        seed: int | None = None,
    ) -> TokenGame | LetterGame:
        """Shannon's game against this model, on `text` or else on what its run held out."""
        return new_game(self._core, text or held_out_text(self.folder), by, rounds, seed)
