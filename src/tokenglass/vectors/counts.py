"""The table of counts that skip-gram factorises without building it (Levy and Goldberg, 2014).

If each dot product were free to take its best value, the loss would be least at

    v·u = ln (P(context | word) / P(context)) − ln k

which is the pointwise mutual information (PMI), shifted by the number of impostors. P(context) is
the chance of being drawn as an impostor.
"""

import numpy as np
from jaxtyping import Float32
from scipy.sparse import coo_array, csr_array
from scipy.sparse.linalg import svds

from tokenglass.errors import require
from tokenglass.results.vectors import PmiFit, PmiPair
from tokenglass.vectors.corpus import BREAK, Corpus
from tokenglass.vectors.impostors import impostor_chances
from tokenglass.vectors.settings import Settings

Table = Float32[np.ndarray, "word dim"]

PASSES = 5  # over the text, to average out the luck of subsampling
SAMPLE = 1500  # pairs in the chart


def count_pairs(corpus: Corpus, settings: Settings) -> csr_array:
    """How often each word has each other word as its neighbour in an epoch, on average."""
    size = (len(corpus.words),) * 2
    random = np.random.default_rng(settings.seed)
    passes = PASSES if settings.subsample else 1  # only subsampling makes them differ
    together = csr_array(size)
    for _ in range(passes):
        stream = corpus.subsampled(settings.subsample, random)
        unbroken = stream != BREAK
        for gap in range(1, min(settings.window + 1, len(stream))):
            left, right = stream[:-gap], stream[gap:]
            unbroken = unbroken[:-1] & (right != BREAK)
            in_reach = (settings.window - gap + 1) / settings.window  # of the reaches drawn
            weights = np.full(np.count_nonzero(unbroken), in_reach / passes)
            together += coo_array((weights, (left[unbroken], right[unbroken])), size)
    return together + together.T


def shifted_pmi(together: csr_array, corpus: Corpus, negatives: int) -> coo_array:
    """Pairs that never meet are left empty: theirs would be minus infinity."""
    pairs = together.tocoo()
    given_word = pairs.data / together.sum(axis=1)[pairs.row]
    by_chance = impostor_chances(corpus.counts)[pairs.col]
    values = np.log(given_word / by_chance) - np.log(negatives)
    return coo_array((values, pairs.coords), pairs.shape)


def factorise(together: csr_array, corpus: Corpus, settings: Settings) -> tuple[Table, Table]:
    """Vectors and contexts whose dot products best match the positive part of the shifted PMI."""
    require(
        settings.dim < len(corpus.words),
        f"The SVD of {len(corpus.words)} words has fewer than {settings.dim} dimensions to give: "
        "lower --dim.",
    )
    positive = shifted_pmi(together, corpus, settings.negatives).tocsr().maximum(0)
    require(
        positive.count_nonzero(),
        "No two words meet often enough for a positive shifted PMI: lower --negatives.",
    )
    start = np.random.default_rng(settings.seed).standard_normal(len(corpus.words))
    left, strengths, right = svds(positive, settings.dim, v0=start)
    order = np.argsort(-strengths)
    half = np.sqrt(strengths[order])  # each side takes half of each strength
    vectors, contexts = left[:, order] * half, right.T[:, order] * half
    vectors[positive.sum(axis=1) == 0] = 0  # or rounding errors would pass for a direction
    return vectors.astype(np.float32), contexts.astype(np.float32)


def compare(
    vectors: Table, contexts: Table, corpus: Corpus, settings: Settings, min_count: float
) -> PmiFit:
    """A pair that is seldom seen has a noisy PMI and few lessons, hence `min_count`."""
    together = count_pairs(corpus, settings)
    table, counts = shifted_pmi(together, corpus, settings.negatives), together.tocoo().data
    often = counts >= min_count - 1e-9  # the counts are sums of fractions
    require(
        np.count_nonzero(often) >= 3,
        f"Fewer than three pairs meet {min_count:g} times: lower --min-count.",
    )
    rows, columns, pmi, counts = (x[often] for x in (table.row, table.col, table.data, counts))
    batches = np.array_split(np.arange(len(rows)), len(rows) // 50_000 + 1)  # to bound the memory
    dots = np.concatenate([np.vecdot(vectors[rows[b]], contexts[columns[b]]) for b in batches])

    drawn = np.random.default_rng(0).choice(len(rows), min(SAMPLE, len(rows)), replace=False)
    sample = [
        PmiPair(
            corpus.words[rows[i]],
            corpus.words[columns[i]],
            *map(float, (counts[i], pmi[i], dots[i])),
        )
        for i in drawn[np.argsort(-pmi[drawn])]
    ]
    correlation = float(np.corrcoef(pmi, dots)[0, 1])
    return PmiFit(float(np.log(settings.negatives)), min_count, len(rows), correlation, sample)
