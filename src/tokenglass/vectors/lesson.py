"""One lesson, opened up. It runs the very code that trains, on copies of the rows."""

import numpy as np
from jaxtyping import Float, Float32

from tokenglass.results.vectors import Lesson, Verdict
from tokenglass.vectors.corpus import Stream, has_next_word
from tokenglass.vectors.impostors import impostor_chances
from tokenglass.vectors.lanes import padded
from tokenglass.vectors.skipgram import learn, new_desk
from tokenglass.vectors.space import Space


def real_pair(stream: Stream, random: np.random.Generator) -> tuple[int, int]:
    """Two words that stand side by side somewhere in the text."""
    at = random.choice(np.flatnonzero(has_next_word(stream)))
    return int(stream[at]), int(stream[at + 1])


def open_lesson(
    space: Space,
    contexts: Float32[np.ndarray, "word dim"],
    pair: tuple[int, int],
    negatives: int,
    rate: float,
    random: np.random.Generator,
) -> Lesson:
    centre, neighbour = pair
    chances = impostor_chances(np.array([space.census[word] for word in space.words]))
    ids = [neighbour, *random.choice(len(chances), negatives, p=chances).tolist()]
    v, u = space.table[centre], contexts[ids]

    # A word that is drawn twice has one row, which takes both of its moves.
    distinct, places = np.unique(ids, return_inverse=True)
    v_copy, u_copy = padded(v[None])[0], padded(contexts[distinct])
    desk = new_desk(negatives, len(v))
    desk.rows[:] = places
    learn(v_copy, u_copy, desk, np.float32(rate))
    v_after, u_after = v_copy[: len(v)], u_copy[places, : len(v)]

    dots, dots_after = u @ v, u_after @ v_after
    losses = _losses(dots)
    verdicts = [
        Verdict(
            word=space.words[id],
            id=id,
            real=k == 0,
            dot=float(dots[k]),
            verdict=_sigmoid(dots[k]),
            loss=float(losses[k]),
            verdict_after=_sigmoid(dots_after[k]),
            context=u[k],
            move=desk.pulls[k] * v,
        )
        for k, id in enumerate(ids)
    ]
    return Lesson(
        centre=space.words[centre],
        id=centre,
        neighbour=space.words[neighbour],
        impostors=[verdict.word for verdict in verdicts[1:]],
        rate=rate,
        loss=float(losses.sum()),
        loss_after=float(_losses(dots_after).sum()),
        verdicts=verdicts,
        row=v.copy(),
        move=desk.move[: len(v)],
        one_hot=(np.arange(len(space.words)) == centre).astype(np.uint8),
    )


def _sigmoid(dot: float) -> float:
    return float(np.exp(-np.logaddexp(0, -dot)))


def _losses(dots: Float[np.ndarray, " verdict"]) -> Float[np.ndarray, " verdict"]:
    """−ln σ(dot) for the neighbour, and −ln σ(−dot) for each impostor."""
    return np.logaddexp(0, [-dots[0], *dots[1:]], dtype=np.float64)
