"""The space, flattened onto the two or three directions in which it varies most (PCA)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from tokenglass.errors import require
from tokenglass.results.vectors import Cloud, Frame
from tokenglass.vectors.space import Space, unit

SHOWN = 1000
NEIGHBOURS = 10

Points = Float[np.ndarray, "word axis"]


def project(
    vectors: Float[np.ndarray, "word dim"], axes: int = 3, previous: Points | None = None
) -> tuple[Points, list[float]]:
    """Each word's place, and the share of the variance that each axis keeps.

    It is the directions that are projected, since neighbours are found by angle.
    """
    directions = unit(vectors).astype(np.float64)
    centred = directions - directions.mean(axis=0)
    if centred.shape[1] > len(centred):  # n points need only n dimensions, however many they have
        centred = centred @ np.linalg.qr(centred.T).Q
    _, principal = np.linalg.eigh(centred.T @ centred)  # the weakest first
    points = centred @ principal[:, ::-1][:, :axes]
    points = np.pad(points, ((0, 0), (0, axes - points.shape[1])))
    if previous is None:  # an axis has no sign of its own, so let its long tail decide
        points *= np.where((points**3).sum(axis=0) < 0, -1, 1)
    else:
        # From frame to frame, axes may flip or trade places. Turning and mirroring the shadow to
        # lie closest to the last one undoes both, and changes no distance in it (Procrustes).
        left, _, right = np.linalg.svd(points.T @ previous)
        points = points @ left @ right
    shares = (points**2).sum(axis=0) / ((centred**2).sum() or 1)
    return points.astype(np.float32), shares.tolist()


def make_cloud(
    space: Space,
    words: int,
    axes: int,
    word: str | None,
    previous: Cloud | None,
    frames: Sequence[Frame],
) -> Cloud:
    require(axes in (2, 3), f"--axes cannot be {axes}: a cloud has 2 or 3.")
    require(2 <= words <= 10_000, f"--words cannot be {words}: a cloud shows from 2 to 10,000.")
    ids = _choose(space, words, word)
    require(
        previous is None or (previous.ids.tolist(), len(previous.variance)) == (ids, axes),
        "The previous cloud has other words or axes: make both with the same settings.",
    )
    points, shares = project(space.table[ids], axes, previous.points if previous else None)
    cloud = Cloud(
        words=[space.words[id] for id in ids],
        ids=np.array(ids),
        points=points,
        variance=shares,
        variance_kept=sum(shares),
        dim=space.table.shape[1],
        vocab_size=len(space.words),
    )

    neighbours = []
    for start in range(0, len(ids), 100):  # to bound the memory
        batch = ids[start : start + 100]
        for id, cosines in zip(batch, space.directions[batch] @ space.directions.T, strict=True):
            neighbours.append(space.best(cosines, NEIGHBOURS, without=[id]))
    return replace(
        cloud,
        selected=None if word is None else space.words[space.find(word)],
        counts=[space.census[word] for word in cloud.words] if space.census else None,
        rows=space.table[ids],
        neighbours=neighbours,
        replay=_replay(cloud, frames) if frames and max(ids) < len(frames[0].vectors) else [],
    )


def _choose(space: Space, words: int, word: str | None) -> list[int]:
    """The commonest words, which come first, and any word asked for with its neighbours."""

    def is_fragment(id: int) -> bool:  # a language model's first rows are bytes, not words
        text = space.words[id]
        return not (len(text) > 2 and text[0] in " ␣" and text[1:].isalpha())

    ids = sorted(sorted(range(len(space.words)), key=is_fragment)[:words])
    if word is None:
        return ids
    near = space.near(word, NEIGHBOURS)
    return sorted({*ids, near.id, *(neighbour.id for neighbour in near.neighbours)})


def _replay(last: Cloud, frames: Sequence[Frame]) -> list[tuple[Frame, Cloud]]:
    """Aligned from the end backwards, so that it is the finished cloud that keeps its own axes."""
    replay, cloud = [], last
    for frame in reversed(frames):
        points, shares = project(frame.vectors[last.ids], len(last.variance), cloud.points)
        cloud = replace(last, points=points, variance=shares, variance_kept=sum(shares))
        replay.append((frame, cloud))
    return replay[::-1]
