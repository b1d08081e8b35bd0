"""One run on several machines.

Host 0 leads: it alone reads the text, watches the clock and writes the run. The others take the
same steps on its orders, so they need neither the text nor a shared disk.
"""

import atexit
import json
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.multihost_utils import broadcast_one_to_all

from tokenglass.errors import TokenglassError, require
from tokenglass.model.config import Config, RotaryStretch
from tokenglass.model.weights import Weights, blueprint
from tokenglass.results.training import Training
from tokenglass.training.optimiser import initial_state
from tokenglass.training.recipe import Recipe
from tokenglass.training.settings import Settings
from tokenglass.training.step import Step

PATIENCE = 600  # seconds to wait for every host to start
LINGERING = 1  # seconds


class HostLostError(TokenglassError):
    """JAX cannot shut down after this, so a command has to exit without its help."""


def join(settings: Settings) -> None:
    """Finds the other hosts, by the flags or else from SLURM. It comes before any use of JAX."""
    in_slurm = "SLURM_STEP_NODELIST" in os.environ
    count = settings.hosts or (int(os.environ.get("SLURM_NTASKS", 1)) if in_slurm else 1)
    if count == 1 or jax.distributed.is_initialized():
        return
    require(
        in_slurm or (settings.coordinator and settings.host_index is not None),
        "--hosts needs --coordinator HOST:PORT, the same on each, and a --host-index from 0 up.",
    )
    if settings.coordinator and settings.host_index == 0:
        _require_free(settings.coordinator)
    jax.config.update("jax_enable_recoverability", True)  # else JAX aborts, with no word from us
    try:
        jax.distributed.initialize(
            settings.coordinator,
            count,
            settings.host_index,
            initialization_timeout=PATIENCE,
            coordinator_bind_address=settings.coordinator,  # rather than on every interface
        )
    except RuntimeError as error:
        raise TokenglassError(
            f"The hosts could not be joined ({_first_line(error)}): start the same command on "
            "each, with a port that is free on host 0 and that the others can reach."
        ) from None
    with watching(), _hushed():
        _tell({})  # connects them now, before the leader goes quiet to read its text


def _require_free(address: str) -> None:
    """JAX crashes if it cannot listen."""
    host, _, port = address.rpartition(":")
    try:
        family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        socket.create_server((host.strip("[]"), int(port)), family=family).close()
    except OSError as error:
        raise TokenglassError(
            f"Host 0 cannot listen at {address} ({_first_line(error)}): give --coordinator this "
            "machine's name and a free port."
        ) from None


@contextmanager
def _hushed() -> Iterator[None]:
    """Gloo announces each connection on standard output, where --json must stand alone."""
    sys.stdout.flush()
    saved = os.dup(1)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


@contextmanager
def watching() -> Iterator[None]:
    """Says so in plain words when a host has gone."""
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if not any(word in str(error) for word in ("Gloo", "NCCL", "UNAVAILABLE")):
            raise
        raise HostLostError(
            f"Another host has stopped ({_first_line(error)}), and the run keeps its last "
            "checkpoint: start the hosts again with --resume."
        ) from None


class LeadingStep(Step):
    """Tells the followers of each thing that it is about to do."""

    def __init__(self, config: Config, recipe: Recipe, weights: Weights, state: Any) -> None:
        _tell({"order": "build", "config": asdict(config), "recipe": asdict(recipe)})
        super().__init__(config, recipe, *_share((weights, state)))

    def __call__(
        self,
        weights: Weights,
        state: Any,
        windows: np.ndarray,
        seeds: np.ndarray,
        rate: float,
        passes: float,
    ) -> tuple[Weights, Any, float]:
        _tell({"order": "step", "rate": rate, "passes": passes})
        windows, seeds = _share((windows, seeds))
        return super().__call__(weights, state, windows, seeds, rate, passes)

    def fetch(self, weights: Weights, state: Any) -> tuple[Weights, Any]:
        _tell({"order": "fetch"})
        return super().fetch(weights, state)


@contextmanager
def followed() -> Iterator[Callable[[Training], Training]]:
    """However the leader ends, the followers get its record or the reason why there is none."""

    def finish(record: Training) -> Training:
        _tell({"order": "finish", "record": record.to_json()})
        _part_at_exit()
        return record

    try:
        yield finish
    except TokenglassError as error:
        _tell({"order": "fail", "reason": str(error)})
        _part_at_exit()
        raise


def follow() -> Training:
    while True:
        match _tell({}):
            case {"order": "build", "config": fields, "recipe": choices}:
                stretch = fields["rotary_stretch"] and RotaryStretch(*fields["rotary_stretch"])
                config, recipe = Config(**fields | {"rotary_stretch": stretch}), Recipe(**choices)
                blank = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), blueprint(config))
                weights, state = _share((blank, initial_state(recipe, blank)))
                step = Step(config, recipe, weights, state)
            case {"order": "step", "rate": rate, "passes": passes}:
                windows, seeds = _share(step.blank_batch())
                weights, state, _ = step(weights, state, windows, seeds, rate, passes)
            case {"order": "fetch"}:
                step.fetch(weights, state)
            case {"order": "finish", "record": record}:
                _part_at_exit()
                return Training.from_json(record)
            case {"order": "fail", "reason": reason}:
                _part_at_exit()
                raise TokenglassError(f"Host 0 has stopped: {reason}")


@cache
def _part_at_exit() -> None:
    """JAX aborts a follower that outlives host 0, so all meet once more, and host 0 leaves last."""

    def part() -> None:
        with suppress(jax.errors.JaxRuntimeError, ValueError):  # one has gone already
            _tell({})
        time.sleep(LINGERING if jax.process_index() == 0 else 0)
        jax.distributed.shutdown()

    atexit.register(part)


def _tell(message: dict[str, Any]) -> dict[str, Any]:
    """Every host calls this at once, and every host gets the leader's message."""
    data = json.dumps(message).encode()
    room = 1 << int(_share(np.int32(max(len(data), 255).bit_length())))  # few sizes to compile
    return json.loads(_share(np.frombuffer(data.ljust(room), np.uint8)).astype(np.uint8).tobytes())


def _share(tree: Any) -> Any:
    """The leader's arrays, one at a time so that no device needs room for all."""
    return jax.tree.map(lambda x: broadcast_one_to_all(np.asarray(x)), tree)


def _first_line(error: Exception) -> str:
    return str(error).strip().splitlines()[0].split("] ")[-1][:120]
