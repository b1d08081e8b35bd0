import pytest

import tokenglass as tg


@pytest.fixture(scope="session")
def vectors():
    """The chapter's 600 words of 16 dimensions, on the built-in stories."""
    return tg.Vectors.train(dim=16, words=600, window=3, epochs=5, subsample=0, threads=1)


@pytest.fixture(scope="session")
def vectors_file(vectors, tmp_path_factory):
    return vectors.save(tmp_path_factory.mktemp("vectors") / "stories.safetensors")[0]


@pytest.fixture(scope="session")
def keyed(vectors):
    """The same vectors in gensim's hands."""
    keyed = pytest.importorskip("gensim.models").KeyedVectors(vectors.dim)
    keyed.add_vectors(vectors.words, vectors.table)
    return keyed
