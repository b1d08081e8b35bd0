"""A whole run, on one host or on many."""

import time
from collections.abc import Callable

import jax

from tokenglass.model.machine import keep_compiled_code, run_in_calling_thread
from tokenglass.results.training import Training
from tokenglass.training import hosts
from tokenglass.training.interrupt import polite_interrupt
from tokenglass.training.loop import Event, Loop
from tokenglass.training.opening import prepare
from tokenglass.training.settings import Settings
from tokenglass.training.step import Step

Listener = Callable[[Event], object]


def train(settings: Settings, on_event: Listener, began: float | None = None) -> Training:
    """Runs until the budget is spent or Ctrl-C is pressed, and saves the run either way.

    `began` is when the command started, by `time.perf_counter`.
    """
    began = began or time.perf_counter()
    keep_compiled_code()
    run_in_calling_thread()
    hosts.join(settings)
    if jax.process_count() == 1:
        return _lead(settings, on_event, began, Step)

    with hosts.watching():
        if jax.process_index() > 0:
            with polite_interrupt():  # the leader decides when all stop
                return hosts.follow()
        with hosts.followed() as finish:
            return finish(_lead(settings, on_event, began, hosts.LeadingStep))


def _lead(settings: Settings, on_event: Listener, began: float, kind: type[Step]) -> Training:
    job = prepare(settings)
    with polite_interrupt() as requested:
        for event in Loop(job, began, kind).events(requested.is_set):
            on_event(event)
    return job.record
