"""Where a model's weights are."""

from collections import Counter
from dataclasses import asdict

from tokenglass.model.language_model import LanguageModel
from tokenglass.model.weights import by_name
from tokenglass.results.inspection import Anatomy

# A weight belongs to the first part whose mark is in its name.
PARTS = {
    "norm.": "norms",
    ".attn.": "attention",
    ".mlp.": "MLPs",
    "pos_embed": "positions",
    "unembed": "output",
    "embed": "embedding",
}
ORDER = ("embedding", "positions", "attention", "MLPs", "norms", "output")


def anatomy(model: LanguageModel, snapshots: list[int]) -> Anatomy:
    counts: Counter[str] = Counter()
    for name, weight in by_name(model.weights).items():
        counts[next(part for mark, part in PARTS.items() if mark in name)] += weight.size
    parts = {part: counts[part] for part in ORDER if counts[part]}
    return Anatomy(model.family, asdict(model.config), counts.total(), parts, snapshots)
