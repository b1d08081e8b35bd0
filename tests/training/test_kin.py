import numpy as np
import optax

import tokenglass as tg
from tokenglass.training.kin import ENDS, OWN, SHARED, find_families, no_kin, with_kin


def test_a_family_begins_or_ends_with_the_same_characters():
    tokenizer = tg.Tokenizer.train("walked talked шёл пришёл " * 20, 100)
    families = dict(zip(ENDS, find_families(tokenizer), strict=True))
    walked, talked, went, came = tokenizer.encode(" walked talked шёл пришёл")
    assert families[-3][walked] == families[-3][talked] != families[-3][went]
    assert families[-3][went] == families[-3][came] != 0
    assert families[2][walked] != families[2][talked]
    assert not families[2][:256].any()  # a single byte has no first two characters


def test_the_steps_are_adams_on_a_table_that_is_a_sum_of_family_rows():
    random, vocab = np.random.default_rng(0), 20
    families = random.integers(vocab // 2, size=(len(ENDS), vocab), dtype=np.int32)
    members = sum(np.eye(vocab // 2)[row] for row in families)[:, 1:]  # token × family
    adam = optax.scale_by_adam(b2=0.99)
    state = adam.init(np.zeros((members.shape[1], 4)))
    kin = no_kin(adam, {"embed": np.zeros((vocab, 4))})._replace(families=families)
    for own, gradient in random.normal(size=(3, 2, vocab, 4)):
        moves, kin = with_kin(adam, {"embed": own, "other": 7}, {"embed": gradient}, kin)
        steps, state = adam.update(members.T @ gradient, state)
        np.testing.assert_allclose(moves["embed"], OWN * own + SHARED * members @ steps, atol=1e-4)
        assert moves["other"] == 7
