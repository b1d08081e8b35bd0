"""The same work in PyTorch, transformers and TransformerLens."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
import transformers

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def modes(device: str) -> list[str]:
    """Where a processor has no instructions for bfloat16, a step in it takes many times as long."""
    has_bfloat16 = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
    kinds = ["float32", "bfloat16"] if has_bfloat16 else ["float32"]
    return [*kinds, *(f"compiled {kind}" for kind in kinds)]


def trainer(model: torch.nn.Module, batch: int, mode: str) -> Callable[[int], float]:
    """A function that takes some AdamW steps, and returns the tokens a second."""
    config, device = model.train().config, model.device
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
    torch.set_float32_matmul_precision("high" if device.type == "cuda" else "highest")

    def loss(windows: torch.Tensor) -> torch.Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled="bfloat16" in mode):
            return _surprise(model, windows)

    if "compiled" in mode:  # on a GPU, with CUDA graphs, since small steps are mostly launches
        way = "reduce-overhead" if device.type == "cuda" else None
        loss = torch.compile(loss, dynamic=False, mode=way)

    def train(steps: int) -> float:
        began, shape = time.perf_counter(), (batch, config.n_positions + 1)
        for _ in range(steps):
            optimiser.zero_grad()
            (cost := loss(torch.randint(config.vocab_size, shape, device=device))).backward()
            optimiser.step()
        cost.item()  # waits for the device
        return steps * batch * config.n_positions / (time.perf_counter() - began)

    train(3)
    return train


def nanogpt_curve(training: str, held_out: str) -> list[tuple[float, float]]:
    """nanoGPT's recipe for a CPU, eager and in float32: seconds of steps, and held-out nats."""
    torch.manual_seed(0)
    alphabet = {letter: index for index, letter in enumerate(sorted(set(training + held_out)))}
    ids, tail = (torch.tensor([alphabet[letter] for letter in t]) for t in (training, held_out))
    no_dropout = dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), 0.0)
    shape = {"n_layer": 4, "n_head": 4, "n_embd": 128, "n_positions": 64}
    config = transformers.GPT2Config(vocab_size=len(alphabet), **shape, **no_dropout)
    model = transformers.GPT2LMHeadModel(config)
    groups = [
        {"params": [w for w in model.parameters() if w.ndim == axes], "weight_decay": decay}
        for axes, decay in ((2, 0.1), (1, 0))
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    curve, seconds = [], 0.0
    for step in range(1, 2001):
        began = time.perf_counter()
        cosine = (1 + math.cos(math.pi * (step - 100) / 1900)) / 2
        for group in optimiser.param_groups:
            group["lr"] = 1e-3 * step / 100 if step < 100 else 1e-4 + 9e-4 * cosine
        optimiser.zero_grad()
        _surprise(model, ids[torch.randint(len(ids) - 65, (12, 1)) + torch.arange(65)]).backward()
        optimiser.step()
        seconds += time.perf_counter() - began
        if step in (200, 400, 800, 1400, 2000):
            curve.append((seconds, _total_nats(model, tail) / (len(tail) - 1)))
    return curve


def bits_per_char(run: str, text: str) -> float:
    """What a text costs one of our runs, with nothing of ours in the calculation."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(run)
    ids = torch.tensor([tokenizer.bos_token_id, *tokenizer(text).input_ids])
    return _total_nats(load(run), ids) / math.log(2) / len(text)


@torch.no_grad()
def _total_nats(model: torch.nn.Module, ids: torch.Tensor) -> float:
    """In windows that do not overlap."""
    context = model.config.max_position_embeddings
    whole = ids.unfold(0, context + 1, context)
    batches = [*whole.split(16), ids[None, len(whole) * context :]]
    return sum(_surprise(model, w).item() * w[:, 1:].numel() for w in batches if w.shape[1] > 1)


def _surprise(model: torch.nn.Module, windows: torch.Tensor) -> torch.Tensor:
    logits = model(windows[:, :-1], use_cache=False).logits
    return torch.nn.functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())


def load(model: str | Path) -> torch.nn.Module:
    return transformers.AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)


def write(model: torch.nn.Module, ids: list[int], tokens: int, temperature: float) -> None:
    sampling = {"do_sample": True, "temperature": temperature, "top_k": 50} if temperature else {}
    model.generate(
        torch.tensor([ids]),
        min_new_tokens=tokens,
        max_new_tokens=tokens,
        pad_token_id=0,
        **sampling,
    )


def lens_model(name: str) -> torch.nn.Module:
    from transformer_lens import TransformerBridge

    torch.set_grad_enabled(False)
    return TransformerBridge.boot_transformers(name, device="cpu")


def sweep_heads(
    model: torch.nn.Module,
    text: str,
    measure: Callable[[torch.Tensor], torch.Tensor],
    donor: str | None = None,
    batched: bool = False,
) -> torch.Tensor:
    """The change in `measure` as each head is zeroed, or patched from `donor`.

    It takes a pass for each head, as TransformerLens's own sweeps do, or else one for each block.
    """
    tokens, heads = model.to_tokens(text), model.cfg.n_heads
    cache = donor and model.run_with_cache(donor)[1]

    def measured(layer: int, chosen: range) -> torch.Tensor:
        def replace(z: torch.Tensor, hook: object) -> torch.Tensor:
            for row, head in enumerate(chosen):
                z[row, :, head] = cache[name][0, :, head] if donor else 0
            return z

        name = f"blocks.{layer}.attn.hook_z"
        logits = model.run_with_hooks(tokens.repeat(len(chosen), 1), fwd_hooks=[(name, replace)])
        return measure(logits[:, -1])

    size = heads if batched else 1
    passes = [
        measured(layer, range(first, first + size))
        for layer in range(model.cfg.n_layers)
        for first in range(0, heads, size)
    ]
    return torch.cat(passes).reshape(-1, heads) - measure(model(tokens)[:, -1])
