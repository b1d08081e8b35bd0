"""Translates between our Config and the config.json of each family that `transformers` has."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

from tokenglass.errors import require
from tokenglass.model.config import Biases, Config, Mlp, RotaryStretch
from tokenglass.store import weight_names
from tokenglass.store.damage import sound_config

Fields = dict[str, Any]

ACTIVATIONS: dict[Mlp, str] = {
    "relu": "relu", "relu2": "relu2", "gelu": "gelu_new", "gelu_erf": "gelu", "gated": "silu",
}  # fmt: skip
LLAMA_BIASES: dict[Biases, tuple[bool, bool]] = {
    "none": (False, False), "attention": (True, False), "mlp": (False, True), "all": (True, True),
}  # fmt: skip


class Family(NamedTuple):
    architecture: str
    read: Callable[[Fields], Config]
    write: Callable[[Config], Fields]
    names: weight_names.Table


def read_config(fields: Fields) -> Config:
    family = fields["model_type"]
    require(
        family in FAMILIES,
        f"Models of type {family!r} are not supported: use one of {', '.join(FAMILIES)}.",
    )
    _only(fields, quantization_config=None, auto_map=None)
    return FAMILIES[family].read(fields)


def write_config(config: Config, family: str) -> Fields:
    named = {"model_type": family, "architectures": [FAMILIES[family].architecture]}
    return named | FAMILIES[family].write(config) | {"dtype": "float32"}


def family_for(config: Config) -> str:
    """The first family that has room for every one of the switches."""

    def survives(family: Family) -> bool:
        try:
            return family.read(family.write(config)) == config
        except ValueError:
            return False

    # Under qwen2, AutoTokenizer would split text by Qwen's pattern instead of ours.
    return next(name for name, family in FAMILIES.items() if name != "qwen2" and survives(family))


def _only(fields: Fields, **supported: Any) -> None:
    """Refuses a setting that our forward pass does not have, rather than ignoring it."""
    for name, value in supported.items():
        require(
            fields.get(name) in (value, None),
            f"This model sets {name} to {fields.get(name)!r}, which is not supported: "
            f"use a model {'without it' if value is None else f'with {value!r}'}.",
        )


def _ungated_mlp(activation: str) -> Mlp:
    known = {name: mlp for mlp, name in ACTIVATIONS.items() if mlp != "gated"}
    known["gelu_pytorch_tanh"] = "gelu"
    require(
        activation in known,
        f"The activation {activation!r} is not supported: use a model with {', '.join(known)}.",
    )
    return known[activation]


def _read_gpt2(fields: Fields) -> Config:
    _only(
        fields,
        scale_attn_weights=True,
        scale_attn_by_inverse_layer_idx=False,
        add_cross_attention=False,
    )
    width, heads = fields["n_embd"], fields["n_head"]
    return sound_config(
        vocab_size=fields["vocab_size"],
        context=fields["n_positions"],
        layers=fields["n_layer"],
        width=width,
        heads=heads,
        kv_heads=heads,
        head_width=width // heads,
        mlp_width=fields.get("n_inner") or 4 * width,
        mlp=_ungated_mlp(fields.get("activation_function", "gelu_new")),
        tied=fields.get("tie_word_embeddings", True),
        norm_eps=fields.get("layer_norm_epsilon", 1e-5),
    )


def _write_gpt2(config: Config) -> Fields:
    return {
        "vocab_size": config.vocab_size,
        "n_positions": config.context,
        "max_position_embeddings": config.context,
        "n_layer": config.layers,
        "n_embd": config.width,
        "n_head": config.heads,
        "n_inner": config.mlp_width,
        "activation_function": ACTIVATIONS[config.mlp],
        "tie_word_embeddings": config.tied,
        "layer_norm_epsilon": config.norm_eps,
    } | dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), 0.0)


def _read_rotary(fields: Fields, **switches: Any) -> Config:
    """What Llama and its relatives share."""
    rope = fields.get("rope_scaling") or fields.get("rope_parameters") or {}
    kind = rope.get("rope_type", rope.get("type", "default"))
    require(
        kind in ("default", "llama3"),
        f"Rotary scaling of type {kind!r} is not supported: use a model with none, or with llama3.",
    )
    stretch = (
        RotaryStretch(*map(rope.__getitem__, RotaryStretch._fields)) if kind == "llama3" else None
    )
    _only(fields | rope, partial_rotary_factor=1, use_sliding_window=False)
    for layer_type in fields.get("layer_types") or ():
        _only({"layer_types": layer_type}, layer_types="full_attention")
    width, heads = fields["hidden_size"], fields["num_attention_heads"]
    return sound_config(
        vocab_size=fields["vocab_size"],
        context=fields["max_position_embeddings"],
        layers=fields["num_hidden_layers"],
        width=width,
        heads=heads,
        kv_heads=fields.get("num_key_value_heads") or heads,
        head_width=fields.get("head_dim") or width // heads,
        mlp_width=fields["intermediate_size"],
        positions="rotary",
        norm="rms",
        tied=fields.get("tie_word_embeddings", False),
        norm_eps=fields.get("rms_norm_eps", 1e-6),
        rotary_base=(fields | rope).get("rope_theta", 10_000.0),
        rotary_stretch=stretch,
        **switches,
    )


def _write_rotary(config: Config) -> Fields:
    stretch = config.rotary_stretch
    rope = {"rope_type": "llama3", **stretch._asdict()} if stretch else {"rope_type": "default"}
    attention_bias, mlp_bias = LLAMA_BIASES.get(config.biases, (False, False))
    return {
        "vocab_size": config.vocab_size,
        "max_position_embeddings": config.context,
        "num_hidden_layers": config.layers,
        "hidden_size": config.width,
        "num_attention_heads": config.heads,
        "num_key_value_heads": config.kv_heads,
        "head_dim": config.head_width,
        "intermediate_size": config.mlp_width,
        "hidden_act": ACTIVATIONS[config.mlp],
        "attention_bias": attention_bias,
        "mlp_bias": mlp_bias,
        "tie_word_embeddings": config.tied,
        "rms_norm_eps": config.norm_eps,
        "rope_parameters": rope | {"rope_theta": config.rotary_base},
    }


def _attention_biases(fields: Fields) -> Biases:
    return "attention" if fields.get("attention_bias") else "none"


def _read_gated(fields: Fields, **switches: Any) -> Config:
    _only(fields, hidden_act="silu")
    return _read_rotary(fields, mlp="gated", **switches)


def _read_llama(fields: Fields) -> Config:
    has = (bool(fields.get("attention_bias")), bool(fields.get("mlp_bias")))
    return _read_gated(
        fields, biases=next(name for name in LLAMA_BIASES if LLAMA_BIASES[name] == has)
    )


def _read_qwen2(fields: Fields) -> Config:
    return _read_gated(fields, biases="qkv")


def _read_qwen3(fields: Fields) -> Config:
    return _read_gated({"head_dim": 128} | fields, biases=_attention_biases(fields), qk_norm=True)


def _read_nanochat(fields: Fields) -> Config:
    _only({"final_logit_softcapping": 15.0} | fields, final_logit_softcapping=None)
    return _read_rotary(
        fields,
        mlp=_ungated_mlp(fields.get("hidden_act", "relu2")),
        biases=_attention_biases(fields),
        norm_gains=False,
        embed_norm=True,
        qk_norm=True,
    )


def _write_nanochat(config: Config) -> Fields:
    return _write_rotary(config) | {"final_logit_softcapping": None}


def _read_ours(fields: Fields) -> Config:
    require(fields["format"] <= 1, "This model is from a newer tokenglass: upgrade to open it.")
    switches = {field.name: fields[field.name] for field in dataclasses.fields(Config)}
    stretch = switches.pop("rotary_stretch")
    return sound_config(**switches, rotary_stretch=RotaryStretch(*stretch) if stretch else None)


def _write_ours(config: Config) -> Fields:
    return {"format": 1, "max_position_embeddings": config.context, **vars(config)}


FAMILIES = {
    "gpt2": Family("GPT2LMHeadModel", _read_gpt2, _write_gpt2, weight_names.GPT2),
    "llama": Family("LlamaForCausalLM", _read_llama, _write_rotary, weight_names.LLAMA),
    "qwen2": Family("Qwen2ForCausalLM", _read_qwen2, _write_rotary, weight_names.LLAMA),
    "qwen3": Family("Qwen3ForCausalLM", _read_qwen3, _write_rotary, weight_names.LLAMA),
    "nanochat": Family(
        "NanoChatForCausalLM", _read_nanochat, _write_nanochat, weight_names.NANOCHAT
    ),
    "tokenglass": Family("TokenglassForCausalLM", _read_ours, _write_ours, {}),
}
