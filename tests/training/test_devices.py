"""Several devices and hosts. JAX settles both when it starts, so each run is a process."""

import json
import os
import socket
import subprocess
import sys
import time

import jax
import numpy as np
import pytest

import tokenglass as tg
from tokenglass.results.training import Stepped

TINY = dict(merges=300, width=32, heads=2, layers=2, context=32, batch=16)
FLAGS = [f"--{name}={value}" for name, value in TINY.items()]

# Prints each step's loss, and what the first device holds of the largest weight.
PROGRAM = """
import json, sys, time, tokenglass as tg
from tokenglass.training.workers import Devices

def listen(event):
    if hasattr(event, "loss"):
        losses.append(event.loss)

def place(self, tree, place=Devices.place):
    placed = place(self, tree)
    table = placed[0]["embed"]
    held.add(table.addressable_data(0).size / table.size)
    return placed

losses, held, Devices.place = [], set(), place
runs = [tg.train(*paths, on_event=listen, **flags) for paths, flags in json.loads(sys.argv[1])]
print(json.dumps({"losses": losses, "held": sorted(held)}))
"""


def start(*words, devices=1, **environment):
    cache = jax.config.jax_compilation_cache_dir
    environment |= {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_COMPILATION_CACHE_DIR": cache}
    return subprocess.Popen(
        [sys.executable, *map(str, words)],
        env=os.environ | environment | {"JAX_PLATFORMS": "cpu"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def outcome(process):
    out, err = process.communicate(timeout=240)
    assert process.returncode == 0, err
    return json.loads(out)


def losses_of(*paths, **flags):
    events = []
    tg.train(*paths, on_event=events.append, **flags)
    return [event.loss for event in events if isinstance(event, Stepped)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def alone(text_file, tmp_path_factory):
    out = tmp_path_factory.mktemp("alone") / "run"
    losses = losses_of(text_file, out=out, steps=20, **TINY)
    return out, losses, tg.load(out)


def test_four_devices_learn_as_one_does_and_hand_a_run_to_and_fro(alone, text_file, tmp_path):
    _, expected, _ = alone
    plain = TINY | dict(precision="float32", preset="scribe")  # whose rate does not change
    unbroken = losses_of(text_file, out=tmp_path / "unbroken", steps=20, **plain)
    before = losses_of(text_file, out=tmp_path / "moved", steps=5, **plain)
    runs = [
        [[str(text_file)], dict(out=str(tmp_path / "four"), steps=20, **TINY)],
        [[], dict(out=str(tmp_path / "moved"), steps=15, resume=True, shard=True, accumulate=2)],
    ]
    found = outcome(start("-c", PROGRAM, json.dumps(runs), devices=4))
    after = losses_of(out=tmp_path / "moved", steps=20, resume=True, accumulate=1)

    np.testing.assert_allclose(found["losses"][:20], expected, rtol=0, atol=1e-4)
    np.testing.assert_allclose(before + found["losses"][20:] + after, unbroken, rtol=0, atol=1e-4)
    assert found["held"] == [0.25, 1]


def test_two_hosts_found_from_slurm_learn_as_one_does(alone, text_file, tmp_path):
    _, expected, model = alone
    slurm = dict(SLURM_STEP_NODELIST="127.0.0.1", SLURM_NTASKS="2", SLURM_LOCALID="0")
    slurm |= dict(SLURM_JOB_ID="1", JAX_COORDINATOR_PORT=str(free_port()))
    runs = [[[str(text_file)], dict(out=str(tmp_path / "run"), steps=20, **TINY)]]
    leader = start("-c", PROGRAM, json.dumps(runs), SLURM_PROCID="0", **slurm)
    # It ends well after the leader, which has to wait for it.
    dawdling = "import time, tokenglass as tg; print(tg.train('no such text').val_loss)"
    follower = start("-c", f"{dawdling}; time.sleep(3)", SLURM_PROCID="1", **slurm)
    try:
        np.testing.assert_allclose(outcome(leader)["losses"], expected, rtol=0, atol=1e-4)
        assert outcome(follower) == pytest.approx(model.val_loss, abs=1e-4)
    finally:
        leader.kill(), follower.kill()


@pytest.mark.parametrize("victim", [0, 1])
def test_when_a_host_dies_the_other_says_so_and_the_checkpoint_stands(victim, text_file, tmp_path):
    out = tmp_path / "run"
    command = ["-m", "tokenglass", "train", text_file, "--out", out, "--steps", 10**6, *FLAGS]
    command += ["--hosts", 2, "--coordinator", f"127.0.0.1:{free_port()}", "--shard"]
    hosts = [start(*command, "--host-index", index) for index in (0, 1)]
    try:
        while not (
            (out / "run.json").exists() and json.loads((out / "run.json").read_text())["steps"]
        ):
            assert all(host.poll() is None for host in hosts), hosts[0].communicate(timeout=9)
            time.sleep(0.1)
        hosts[victim].kill()
        _, err = hosts[1 - victim].communicate(timeout=120)
    finally:
        for host in hosts:
            host.kill()
    assert hosts[1 - victim].returncode == 1
    assert "Another host has stopped" in err.splitlines()[-1]
    assert "Traceback" not in err
    steps = tg.load(out).steps
    assert tg.train(out=out, resume=True, steps=steps + 2).steps == steps + 2


def test_a_coordinator_that_cannot_listen_is_refused():
    with pytest.raises(tg.TokenglassError, match="port from 1 to 65535"):
        tg.train(hosts=2, host_index=0, coordinator="127.0.0.1:99999")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(tg.TokenglassError, match=r"cannot listen.*a free port"):
            tg.train(hosts=2, host_index=0, coordinator=address)
