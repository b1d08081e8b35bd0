"""Writing, beside transformers and llama.cpp.

The folder must hold stories.txt. llama.cpp is timed if `llama-bench` is on the PATH (conda-forge
has it, as llama.cpp) and the `gguf` package is installed.
"""

import json
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import peers
from timing import TOKENGLASS, compare, in_turn, run, timed

import tokenglass as tg
from tokenglass.hardware import cores

PROMPT = "Once upon a time"
TEMPERATURES = (0, 0.8)
TURN_SECONDS = 0.3  # one call of 4 ms would mostly measure the wake of the side before it
Sides = dict[str, Callable[[], float]]


def scribe(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--preset", "scribe", "--steps", 100, "--out", Path(folder, "scribe")]
        run(TOKENGLASS, "train", data / "stories.txt", *flags)
        race(flags[-1], tokens=80, rounds=7, threads=sorted({1, cores()}))


def pretrained(data: Path, name: str) -> None:
    race(name, tokens=48, rounds=3, threads=[cores()])


def race(name: str | Path, tokens: int, rounds: int, threads: list[int]) -> None:
    """We and transformers are timed from outside, with the prompt and the sampling included."""
    ours, theirs = tg.load(name), peers.load(name)
    ids = [ours.tokenizer.start_id, *ours.tokenizer.encode(PROMPT).tolist()]

    def speed(write: Callable[[], object]) -> float:
        spent = [timed(write)]
        while sum(spent) < TURN_SECONDS:
            spent.append(timed(write))
        return tokens * len(spent) / sum(spent)

    sides: Sides = {}
    for heat in TEMPERATURES:
        write = partial(ours.generate, PROMPT, tokens=tokens, temperature=heat, seed=0)
        assert len(write().ids) == tokens
        peers.write(theirs, ids, 4, heat)
        peer = partial(peers.write, theirs, ids, tokens, heat)
        sides[f"tokenglass {heat}"] = partial(speed, write)
        sides[f"transformers {heat}"] = partial(speed, peer)
    with tempfile.TemporaryDirectory() as folder:
        others = llama_cpp(ours, theirs, Path(folder), tokens, threads)
        figures = in_turn(sides | others, rounds)

    title = f"Writing with {Path(name).name}"
    for heat in TEMPERATURES:
        pair = {side: figures[f"{side} {heat}"] for side in ("tokenglass", "transformers")}
        compare(f"{title} at temperature {heat}", pair, "tokens/s")
    for side in others:
        pair = {"tokenglass": figures["tokenglass 0"], side: figures[side]}
        compare(f"{title}, greedily", pair, "tokens/s")


def llama_cpp(ours: tg.Model, theirs, folder: Path, tokens: int, threads: list[int]) -> Sides:
    """llama-bench times the passes alone, with no prompt and no sampling. Its best count wins."""
    if not (shutil.which("llama-bench") and find_spec("gguf")):
        print("Skipping llama.cpp: it needs llama-bench on the PATH, and `pip install gguf`.")
        return {}

    def speed(file: Path) -> float:
        flags = ["-p", 0, "-n", tokens, "-r", 1, "-t", ",".join(map(str, threads)), "-o", "json"]
        return max(test["avg_ts"] for test in run("llama-bench", "-m", file, *flags).json)

    sides: Sides = {}
    for title, kind in (("float32", "F32"), ("Q8", "Q8_0")):
        save_gguf(ours, theirs, folder / f"{kind}.gguf", kind)
        sides[f"llama.cpp in {title}"] = partial(speed, folder / f"{kind}.gguf")
    return sides


def save_gguf(ours: tg.Model, theirs, file: Path, kind: str) -> None:
    """For GPT-2 and Llama. llama.cpp's GPT-2 always has GELU, where `scribe` has ReLU."""
    import gguf

    config, family = ours.config, theirs.config.model_type
    writer = gguf.GGUFWriter(file, family)
    writer.add_context_length(config.context)
    writer.add_block_count(config.layers)
    writer.add_embedding_length(config.width)
    writer.add_feed_forward_length(config.mlp_width)
    writer.add_head_count(config.heads)
    writer.add_head_count_kv(config.kv_heads)
    writer.add_layer_norm_eps(config.norm_eps)
    writer.add_layer_norm_rms_eps(config.norm_eps)
    writer.add_rope_freq_base(config.rotary_base)

    bpe = json.loads((ours.folder / "tokenizer.json").read_bytes())["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(sorted(bpe["vocab"], key=bpe["vocab"].get))
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in bpe["merges"]])
    writer.add_bos_token_id(ours.tokenizer.start_id)
    writer.add_eos_token_id(ours.tokenizer.start_id)
    writer.add_add_bos_token(True)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[family.upper()], config.layers)
    for name, weight in theirs.named_parameters():
        tensor = weight.detach().numpy()
        if ".c_" in name:  # GPT-2 stores these as input × output
            tensor = tensor.T
        if "q_proj" in name or "k_proj" in name:  # llama.cpp keeps a rotated pair side by side
            halves = tensor.reshape(-1, 2, config.head_width // 2, config.width)
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        stored = gguf.GGMLQuantizationType[
            kind if tensor.ndim == 2 and "wpe" not in name else "F32"
        ]
        packed = gguf.quants.quantize(np.ascontiguousarray(tensor), stored)
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), packed, raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


ROWS: dict[str, Callable[[Path], None]] = {
    "writing-scribe": scribe,
    "writing-gpt2": partial(pretrained, name="openai-community/gpt2"),
    "writing-smollm2": partial(pretrained, name="HuggingFaceTB/SmolLM2-135M"),
}
