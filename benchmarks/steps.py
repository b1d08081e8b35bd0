"""Training steps, beside PyTorch's on the same model. Both use a GPU if they find one."""

import resource
from collections.abc import Callable
from functools import partial
from pathlib import Path

import peers
from runs import train
from timing import compare, in_turn

NANOGPT = "--preset walkthrough --layers 4 --heads 4 --width 128 --context 64 --chars --batch 12"
BABY_GPT = "--preset walkthrough --layers 6 --heads 6 --width 384 --context 256 --chars --batch 64"
SHAPES = {  # flags, and how many steps make a fair sample on a CPU
    "scribe": ("--preset scribe --batch 8", 450),
    "nanoGPT": (NANOGPT, 210),
    "walkthrough": ("--preset walkthrough --merges 300 --batch 4", 48),
}
TURN_SECONDS = 2  # for PyTorch, which stays warm between turns; ours is a new command each time
GPU_SHAPES = {name: (flags, 1500) for name, (flags, _) in SHAPES.items()}
GPU_SHAPES["nanoGPT's shape for an A100"] = (BABY_GPT, 600)


def steps(data: Path, shape: str, flags: str, sample: int, device: str = "cpu") -> None:
    arguments = [data / "stories.txt", *flags.split(), "--val-fraction", 0.001, "--steps"]
    platform = {"JAX_PLATFORMS": device, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    first, batch = train(*arguments, 1, **platform), int(flags.split()[-1])
    sides = {"tokenglass": lambda: train(*arguments, sample, **platform).json["tokens_per_second"]}
    tokens = batch * first.json["recipe"]["context"]
    for mode in peers.modes(device):
        trainer = peers.trainer(peers.load(first.json["run"]).to(device), batch, mode)
        sides[mode] = partial(trainer, max(1, round(TURN_SECONDS * trainer(2) / tokens)))
    compare(f"Steps on the {shape} shape ({device}), beside PyTorch", in_turn(sides, 5), "tokens/s")
    theirs = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"  Peak memory: ours {first.gigabytes:.2f} GB; PyTorch's models {theirs:.2f} GB")


def on_gpu(data: Path) -> None:
    """The target is 2 × on the two small shapes."""
    if not peers.torch.cuda.is_available():
        print("No GPU: this row needs one, with jax[cuda] and a build of PyTorch for CUDA.")
        return
    for shape, (flags, sample) in GPU_SHAPES.items():
        steps(data, shape, flags, sample, "cuda")


ROWS: dict[str, Callable[[Path], None]] = {
    f"steps-{shape}": partial(steps, shape=shape, flags=flags, sample=sample)
    for shape, (flags, sample) in SHAPES.items()
} | {"gpu": on_gpu}
