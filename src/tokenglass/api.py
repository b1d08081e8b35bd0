"""The Python interface: `train`, `load`, and the Model that both return."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tokenglass.errors import require
from tokenglass.files import PathLike
from tokenglass.inference import generation, scoring
from tokenglass.model.language_model import LanguageModel
from tokenglass.model.machine import keep_compiled_code
from tokenglass.model.probes import Probe, no_probe
from tokenglass.model.weights import count_weights
from tokenglass.results.inference import Generation, Score, ScoreTable, Written
from tokenglass.results.training import Training
from tokenglass.store import run as runs
from tokenglass.store.folder import load_model
from tokenglass.store.hub import find_model
from tokenglass.text.tables import Table, read_table


def train(
    *paths: PathLike, on_event: Callable[[Any], object] | None = None, **flags: Any
) -> "Model":
    """Trains on files and folders, on `text=`, or else on the built-in stories, and saves a run.

    The keywords are the flags of `tokenglass train`: `seconds=30`, `preset="scribe"`, `from_=...`.
    `on_event` hears of each step and reading. Ctrl-C saves the run and returns it as it stands.
    """
    from tokenglass.training.loop import train_to_end  # optax is slow to import
    from tokenglass.training.settings import Settings

    keep_compiled_code()
    return load(Path(train_to_end(Settings(paths, **flags), on_event or (lambda _: None)).run))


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

    def stream(self, prompt: str = "", **options: Any) -> Iterator[Written | Generation]:
        """As `generate`, but yields text as it is written, and then the whole result."""
        return generation.stream(self._core, prompt, **options)

    def score(self, text: str, *, stride: int | None = None, probe: Probe = no_probe) -> Score:
        """What each token of `text` costs, and what the model expected instead."""
        return scoring.score_texts(self._core, [text], stride, probe)[0]

    def score_table(
        self,
        texts: Sequence[str] | None = None,
        *,
        file: PathLike | None = None,
        column: str | None = None,
        encoding: str | None = None,
        by: scoring.Unit = "row",
        stride: int | None = None,
        probe: Probe = no_probe,
    ) -> ScoreTable:
        """Scores many texts in batches: a list, or a column of a CSV or JSON Lines file."""
        require((texts is None) != (file is None), "Give either a list of texts or file=.")
        if file is not None:
            table = read_table(file, column, encoding)
        else:
            listed = [texts] if isinstance(texts, str) else list(texts)  # type: ignore[arg-type]
            table = Table(listed, [{} for _ in listed])
        return scoring.score_table(self._core, table, by, stride, probe)
