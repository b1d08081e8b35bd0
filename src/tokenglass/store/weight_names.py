"""What each family calls our weights. One table serves both loading and saving."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tokenglass.model.config import Config


class Stored(NamedTuple):
    """Where a part of our model is in their files. `#` stands for the number of the block."""

    name: str
    transposed: bool = False  # PyTorch's linear layers are output × input
    mirrored: bool = False  # for a family that rotates the other way


Table = dict[str, Stored]

GPT2: Table = {
    "embed": Stored("transformer.wte"),
    "pos_embed": Stored("transformer.wpe"),
    "blocks.#.attn_norm": Stored("transformer.h.#.ln_1"),
    # Parts that share a name lie side by side, in the order of this table.
    "blocks.#.attn.query": Stored("transformer.h.#.attn.c_attn"),
    "blocks.#.attn.key": Stored("transformer.h.#.attn.c_attn"),
    "blocks.#.attn.value": Stored("transformer.h.#.attn.c_attn"),
    "blocks.#.attn.output": Stored("transformer.h.#.attn.c_proj"),
    "blocks.#.mlp_norm": Stored("transformer.h.#.ln_2"),
    "blocks.#.mlp.widen": Stored("transformer.h.#.mlp.c_fc"),
    "blocks.#.mlp.narrow": Stored("transformer.h.#.mlp.c_proj"),
    "final_norm": Stored("transformer.ln_f"),
    "unembed": Stored("lm_head"),
}
LLAMA: Table = {
    "embed": Stored("model.embed_tokens"),
    "blocks.#.attn_norm": Stored("model.layers.#.input_layernorm"),
    "blocks.#.attn.query": Stored("model.layers.#.self_attn.q_proj", transposed=True),
    "blocks.#.attn.key": Stored("model.layers.#.self_attn.k_proj", transposed=True),
    "blocks.#.attn.value": Stored("model.layers.#.self_attn.v_proj", transposed=True),
    "blocks.#.attn.query_norm": Stored("model.layers.#.self_attn.q_norm"),
    "blocks.#.attn.key_norm": Stored("model.layers.#.self_attn.k_norm"),
    "blocks.#.attn.output": Stored("model.layers.#.self_attn.o_proj", transposed=True),
    "blocks.#.mlp_norm": Stored("model.layers.#.post_attention_layernorm"),
    "blocks.#.mlp.gate": Stored("model.layers.#.mlp.gate_proj", transposed=True),
    "blocks.#.mlp.widen": Stored("model.layers.#.mlp.up_proj", transposed=True),
    "blocks.#.mlp.narrow": Stored("model.layers.#.mlp.down_proj", transposed=True),
    "final_norm": Stored("model.norm"),
    "unembed": Stored("lm_head"),
}
NANOCHAT: Table = LLAMA | {
    "blocks.#.attn.query": LLAMA["blocks.#.attn.query"]._replace(mirrored=True),
    "blocks.#.attn.key": LLAMA["blocks.#.attn.key"]._replace(mirrored=True),
    "blocks.#.mlp.widen": Stored("model.layers.#.mlp.fc1", transposed=True),
    "blocks.#.mlp.narrow": Stored("model.layers.#.mlp.fc2", transposed=True),
}

_OUR_NAME = re.compile(r"(?:blocks\.(\d+))?(.*?)(?:\.(matrix|gain|bias))?")


def layout(table: Table, our_names: list[str]) -> dict[Stored, list[str]]:
    """Each of their tensors, and which of our weights it holds. With no table, names are ours."""
    if not table:
        return {Stored(name): [name] for name in our_names}
    holds = defaultdict(list)
    for name in our_names:
        match = _OUR_NAME.fullmatch(name)
        assert match
        layer, part, kind = match.groups("")
        key = f"blocks.#{part}" if layer else part
        their_name = table[key].name.replace("#", layer) + (
            ".bias" if kind == "bias" else ".weight"
        )
        holds[table[key]._replace(name=their_name)].append((list(table).index(key), name))
    return {stored: [name for _, name in sorted(parts)] for stored, parts in holds.items()}


def their_shape(stored: Stored, parts: list[tuple[int, ...]]) -> tuple[int, ...]:
    shape = (*parts[0][:-1], sum(part[-1] for part in parts))
    return shape[::-1] if stored.transposed else shape


def to_theirs(config: Config, stored: Stored, parts: list[np.ndarray]) -> np.ndarray:
    tensor = np.concatenate(parts, axis=-1)
    tensor = _mirror(config, tensor) if stored.mirrored else tensor
    return np.ascontiguousarray(tensor.T if stored.transposed else tensor)


def to_ours(config: Config, stored: Stored, tensor: np.ndarray, parts: int) -> list[np.ndarray]:
    tensor = tensor.T if stored.transposed else tensor
    tensor = _mirror(config, tensor) if stored.mirrored else tensor
    return np.split(tensor, parts, axis=-1)


def _mirror(config: Config, tensor: np.ndarray) -> np.ndarray:
    """Negates one number of each rotated pair: a turn seen in a mirror goes the other way."""
    second = np.arange(tensor.shape[-1]) % config.head_width >= config.head_width // 2
    return np.where(second, -tensor, tensor)
