"""All that is known of a set of vectors."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float32

from tokenglass.results.base import Notice
from tokenglass.results.vectors import Frame, VectorTraining
from tokenglass.vectors.space import Space

if TYPE_CHECKING:
    from tokenglass.vectors.corpus import Corpus


@dataclass(frozen=True, eq=False)
class Trained:
    """Any file gives the space. Only ours gives the contexts and the record of training too."""

    space: Space
    contexts: Float32[np.ndarray, "word dim"] | None = None
    training: VectorTraining | None = None
    notices: list[Notice] = field(default_factory=list)
    # These two are known only to the process that did the training.
    corpus: "Corpus | None" = None
    replay: list[Frame] = field(default_factory=list)  # of the commonest words alone
