"""Once a size of padding has been compiled, no length, slider or choice compiles anything."""

import jax
import pytest

from tokenglass.inference import decoding
from tokenglass.model.probes import no_probe


@pytest.fixture
def compilations():
    """Counts programs on their way to the compiler, even those that the disk then supplies."""
    seen = []

    def listen(event, seconds, **details):
        if event.endswith("jaxpr_to_mlir_module_duration"):
            seen.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seen
    jax.monitoring.unregister_event_duration_listener(listen)


def words(count):
    return " the" * count  # a token each


# Each is called with 0, which may compile, and then with 1 to 5, which may not.
WORK = {
    "generate": lambda model, n: model.generate(
        words(3 + n), tokens=40 + 31 * n, temperature=0.3 * n, top_k=20 * n, top_p=1 - 0.1 * n
    ),
    "samples": lambda model, n: model.generate(words(3 + n), tokens=40 + n, samples=3, seed=n),
    "score": lambda model, n: model.score(words(3 + n)),
    "long score": lambda model, n: model.score(words(900 + 32 * n), stride=16 - n),
    "rows": lambda model, n: model.score_table([words(1 + i % 9) for i in range(40 + 17 * n)]),
    "trace": lambda model, n: model.trace(words(3 + n)),
    "lens": lambda model, n: model.lens(words(3 + n), top=1 + 3 * n),
    "attribute": lambda model, n: model.attribute(words(3 + n), target=n, versus=n or None),
    "heads": lambda model, n: model.head_scores(seed=n),
    "contrast": lambda model, n: model.contrast(words(3 + n), words(9 - n)),
    "sweep": lambda model, n: model.ablate(words(3 + n), how="mean" if n % 2 else "zero"),
    "parts": lambda model, n: model.ablate(words(3 + n), parts=["0.1", "1.mlp", "1"][n % 3 :]),
    "patch": lambda model, n: model.patch(words(n) + " he", words(n) + " she", by="position"),
}


@pytest.mark.parametrize("name", WORK)
def test_nothing_is_compiled_again(trained, compilations, name):
    WORK[name](trained, 0)
    compilations.clear()
    for n in range(1, 6):
        WORK[name](trained, n)
    assert not compilations


def test_the_count_sees_a_compilation(compilations):
    jax.jit(lambda x: x + 1)(1)
    assert len(compilations) == 1


@pytest.mark.parametrize("samples", [1, 3])
def test_writing_changes_its_cache_in_place(random_model, samples):
    model = random_model(context=256)
    model.generate(tokens=2, samples=samples)
    program = decoding._programs(model.config, no_probe, 256)[decoding._write, (samples,)]
    memory = program.memory_analysis()
    assert memory.temp_size_in_bytes < memory.alias_size_in_bytes / 4  # the second is the cache
