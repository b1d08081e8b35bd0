"""Scores vectors on files of questions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Float, Int

from tokenglass.files import PathLike
from tokenglass.results.vectors import AnalogyScore, Evaluation, SimilarityScore
from tokenglass.vectors.questions import BUILT_IN, read_questions
from tokenglass.vectors.space import Space

CELLS = 20_000_000  # cosines to hold at once


def evaluate(space: Space, paths: Sequence[PathLike], encoding: str | None) -> Evaluation:
    files = [(Path(path).name, read_questions(path, encoding)) for path in paths or BUILT_IN]
    return Evaluation(
        [_analogies(space, name, file.analogies) for name, file in files if file.analogies],
        [_similarity(space, name, file.similarities) for name, file in files if file.similarities],
    )


def _analogies(space: Space, name: str, sections: dict[str, list[list[str]]]) -> AnalogyScore:
    marks, scores = [], []
    for section, questions in sections.items():
        found = [[space.lookup(word) for word in question] for question in questions]
        covered = np.array([ids for ids in found if None not in ids], int).reshape(-1, 4)
        batches = np.array_split(covered, len(covered) * len(space.words) // CELLS + 1)
        marks.append(np.concatenate([_mark(space, batch) for batch in batches]))
        scores.append(_score(section, len(questions), marks[-1], []))
    total = sum(score.questions for score in scores)
    return _score(name, total, np.concatenate(marks), scores if any(sections) else [])


def _mark(space: Space, questions: Int[np.ndarray, "question 4"]) -> Bool[np.ndarray, "question 3"]:
    """Right or wrong: with the input words excluded, with them allowed, and by the baseline."""
    inputs, answers = questions[:, :3], questions[:, 3]
    by_arithmetic = space.aim(inputs.T) @ space.directions.T
    # The baseline ignores a and b. What it gets right owes nothing to the step (Linzen, 2016).
    by_nearness = space.directions[inputs[:, 2]] @ space.directions.T
    allowed = by_arithmetic.argmax(axis=1)
    for cosines in (by_arithmetic, by_nearness):
        np.put_along_axis(cosines, inputs, -np.inf, axis=1)
    guesses = np.stack([by_arithmetic.argmax(axis=1), allowed, by_nearness.argmax(axis=1)], axis=1)
    return guesses == answers[:, None]


def _score(
    name: str, questions: int, marks: Bool[np.ndarray, "covered 3"], sections: list[AnalogyScore]
) -> AnalogyScore:
    excluded, allowed, baseline = marks.mean(axis=0).tolist() if len(marks) else [None] * 3
    coverage = len(marks) / questions
    return AnalogyScore(
        name, questions, len(marks), coverage, excluded, allowed, baseline, sections
    )


def _similarity(space: Space, name: str, pairs: list[tuple[str, str, float]]) -> SimilarityScore:
    found = [(space.lookup(first), space.lookup(second), rating) for first, second, rating in pairs]
    covered = [(a, b, rating) for a, b, rating in found if a is not None and b is not None]
    cosines = np.array([space.directions[a] @ space.directions[b] for a, b, _ in covered])
    ratings = np.array([rating for _, _, rating in covered])
    return SimilarityScore(
        name=name,
        pairs=len(pairs),
        covered=len(covered),
        coverage=len(covered) / len(pairs),
        spearman=_correlation(_ranks(cosines), _ranks(ratings)),
        pearson=_correlation(cosines, ratings),
    )


def _ranks(values: Float[np.ndarray, " pair"]) -> Float[np.ndarray, " pair"]:
    """Equal values share the mean of their ranks."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - (ties - 1) / 2)[places]


def _correlation(x: Float[np.ndarray, " pair"], y: Float[np.ndarray, " pair"]) -> float | None:
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 and np.ptp(x) and np.ptp(y) else None
