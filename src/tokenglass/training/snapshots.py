"""Copies of the weights along the way, closest together at the start, where most changes."""

from dataclasses import replace

from tokenglass.store.folder import save_weights
from tokenglass.store.run import snapshot_file
from tokenglass.training.job import Job

SNAPSHOTS = 12
SNAPSHOT_BYTES = 1e9  # for all of them together; a large model gets fewer


def room_for_snapshots(job: Job) -> int:
    return int(min(SNAPSHOTS, SNAPSHOT_BYTES // (4 * job.record.params)))


def snapshot_is_due(job: Job, progress: float) -> bool:
    """Spaces those that are left by equal factors, up to the step where the run should end."""
    step, taken = job.record.steps, job.record.snapshots
    left, last = room_for_snapshots(job) - len(taken), max([0.5, *taken])
    return left > 1 and step >= last * (step / progress / last) ** (1 / left)


def take_snapshot(job: Job) -> None:
    record = job.record
    if record.steps not in record.snapshots and room_for_snapshots(job) > 1:
        save_weights(snapshot_file(job.run, record.steps), job.model)
        job.record = replace(record, snapshots=[*record.snapshots, record.steps])
