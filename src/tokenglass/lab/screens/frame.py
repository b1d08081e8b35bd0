"""What the frame around every screen asks."""

from typing import Literal

from tokenglass.errors import require
from tokenglass.lab.bench import Bench
from tokenglass.lab.corpus import MOST_BYTES
from tokenglass.lab.questions import Answer, question
from tokenglass.lab.shelf import UNTRAINED
from tokenglass.store.run import snapshot_steps


@question
def welcome(bench: Bench) -> Answer:
    return {"sentence": bench.sentence(), "most_bytes": MOST_BYTES}


@question
def models(bench: Bench) -> Answer:
    """Each model that can be chosen, with the steps of its snapshots."""
    return {UNTRAINED: []} | {
        name: snapshot_steps(folder) for name, folder in bench.shelf.folders().items()
    }


@question
def steer(bench: Bench, job: str, action: Literal["pause", "resume", "stop"]) -> None:
    require(job in bench.jobs, f"There is no {job} job: start one first.")
    getattr(bench.jobs[job], action)()
