"""The same work in PyTorch, transformers and TransformerLens."""

import time
from collections.abc import Callable
from pathlib import Path

import torch
import transformers

MODES = ("float32", "bfloat16", "compiled float32", "compiled bfloat16")

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def trainer(model: torch.nn.Module, batch: int, mode: str) -> Callable[[int], float]:
    """A function that takes some AdamW steps, and returns the tokens a second."""
    config = model.train().config
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)

    def loss(windows: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled="bfloat16" in mode):
            logits = model(windows[:, :-1], use_cache=False).logits
            return torch.nn.functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())

    if "compiled" in mode:
        loss = torch.compile(loss, dynamic=False)

    def train(steps: int) -> float:
        began = time.perf_counter()
        for _ in range(steps):
            optimiser.zero_grad()
            loss(torch.randint(config.vocab_size, (batch, config.n_positions + 1))).backward()
            optimiser.step()
        return steps * batch * config.n_positions / (time.perf_counter() - began)

    train(3)
    return train


def unit_seconds() -> float:
    """U: nanoGPT's recipe for a CPU, eager and in float32."""
    no_dropout = dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), 0.0)
    shape = {"n_layer": 4, "n_head": 4, "n_embd": 128, "n_positions": 64, "vocab_size": 65}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**shape, **no_dropout))
    return 2000 * 12 * 64 / trainer(model, 12, "float32")(2000)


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
