import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import tokenizers
import torch
import transformers
from safetensors.numpy import load_file, save_file

import tokenglass as tg
from tokenglass import TokenglassError

SENTENCE = "The dog wagged his tail, 你好 <|endoftext|>"
SHAPE = dict(
    vocab_size=460, hidden_size=32, intermediate_size=40, num_hidden_layers=2,
    num_attention_heads=4,
    num_key_value_heads=2, max_position_embeddings=64,
)  # fmt: skip
LLAMA3 = dict(
    rope_type="llama3", rope_theta=500.0, factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0,
    original_max_position_embeddings=32,
)  # fmt: skip
GPT2 = dict(vocab_size=460, n_embd=32, n_layer=2, n_head=4, n_positions=64)
THEIRS = {
    "gpt2": ("gpt2", GPT2),
    "gpt2-erf-untied": (
        "gpt2",
        GPT2 | dict(activation_function="gelu", tie_word_embeddings=False, n_inner=40),
    ),
    "llama": ("llama", SHAPE),
    "llama-tied-biased": (
        "llama",
        SHAPE | dict(tie_word_embeddings=True, attention_bias=True, mlp_bias=True),
    ),
    "llama3": ("llama", SHAPE | dict(rope_parameters=LLAMA3, head_dim=16)),
    "qwen2": ("qwen2", SHAPE),
    "qwen3": ("qwen3", SHAPE | dict(head_dim=12, tie_word_embeddings=True)),
    "nanochat": ("nanochat", SHAPE | dict(final_logit_softcapping=None, attention_bias=True)),
}


@pytest.fixture
def save_theirs(tmp_path, tokenizer):
    """Has `transformers` make and save a tiny random model, with a tokenizer that is not ours."""

    def save(name, dtype=torch.float32, **options):
        family, fields = THEIRS[name]
        config = transformers.AutoConfig.for_model(
            family, **fields, bos_token_id=256, eos_token_id=256
        )
        torch.manual_seed(0)
        model = transformers.AutoModelForCausalLM.from_config(config).eval()
        with torch.no_grad():
            for weight in model.parameters():
                weight.copy_((weight + 0.2 * torch.randn_like(weight)).to(dtype))
        folder = tmp_path / name
        model.save_pretrained(folder, **options)
        for file in folder.glob("*.safetensors"):
            tensors = safetensors.torch.load_file(file)
            safetensors.torch.save_file(
                {key: value.to(dtype).clone() for key, value in tensors.items()}, file
            )
        tokenizer.save(tmp_path / f"{name}.json")
        tokenizers.Tokenizer.from_file(str(tmp_path / f"{name}.json")).save(
            str(folder / "tokenizer.json")
        )
        return folder, model

    return save


def assert_same_logits(ours, theirs):
    trace = ours.trace(SENTENCE, only="logits")
    with torch.no_grad():
        expected = theirs(torch.tensor([trace.ids])).logits[0]
    np.testing.assert_allclose(trace["logits"], expected, atol=1e-4)


def edit_config(folder, **changes):
    fields = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").write_text(
        json.dumps({k: v for k, v in fields.items() if v is not ...})
    )


@pytest.mark.parametrize("name", THEIRS)
def test_we_open_what_transformers_saves(save_theirs, name):
    folder, theirs = save_theirs(name)
    assert_same_logits(tg.load(folder), theirs)
    assert tg.load(folder).params == theirs.num_parameters()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_sharded_16_bit_weights(save_theirs, dtype):
    folder, theirs = save_theirs("llama", dtype, max_shard_size="40KB")
    assert len(list(folder.glob("*.safetensors"))) > 2
    assert_same_logits(tg.load(folder), theirs)


def test_the_old_spelling_of_rotary_fields(save_theirs):
    folder, theirs = save_theirs("llama3")
    scaling = {key: value for key, value in LLAMA3.items() if key != "rope_theta"}
    edit_config(folder, rope_parameters=..., rope_theta=500.0, rope_scaling=scaling)
    assert_same_logits(tg.load(folder), theirs)


@pytest.mark.parametrize("kind", ["gpt2", "nanochat", "llama", "qwen3"])
def test_transformers_opens_what_we_save(random_model, kind):
    ours = random_model(kind, context=64)
    theirs, report = transformers.AutoModelForCausalLM.from_pretrained(
        ours.folder, output_loading_info=True
    )
    assert theirs.config.model_type == kind
    assert not any(report.values())
    assert_same_logits(ours, theirs)


@pytest.mark.parametrize("name", ["llama3", "qwen2", "gpt2"])
def test_fine_tuning_keeps_the_family_and_the_tokenizer(save_theirs, name, text_file, tmp_path):
    folder, _ = save_theirs(name)
    tuned = tg.train(text_file, from_=folder, steps=20, out=tmp_path / "tuned")
    assert tuned.metrics[-1].val_loss < tuned.metrics[0].val_loss - 0.1
    assert (tuned.folder / "tokenizer.json").read_bytes() == (
        folder / "tokenizer.json"
    ).read_bytes()
    theirs = transformers.AutoModelForCausalLM.from_pretrained(tuned.folder)
    assert theirs.config.model_type == THEIRS[name][0]
    assert_same_logits(tuned, theirs)


@pytest.mark.parametrize(
    ("name", "changes", "complaint"),
    [
        ("llama", dict(model_type="mamba"), "'mamba' are not supported"),
        ("llama", dict(hidden_act="gelu"), "hidden_act"),
        ("llama", dict(rope_parameters={"rope_type": "yarn"}), "yarn"),
        ("llama", dict(partial_rotary_factor=0.5), "partial_rotary_factor"),
        ("llama", dict(quantization_config={"bits": 4}), "quantization_config"),
        ("llama", dict(num_hidden_layers=3), "lacks tensor model.layers.2"),
        ("llama", dict(num_hidden_layers=1), "surplus tensor model.layers.1"),
        ("llama", dict(tie_word_embeddings=True), "surplus tensor lm_head"),
        ("llama", dict(intermediate_size=41), "has the shape"),
        ("llama", dict(hidden_size=10**6, intermediate_size=10**7), "GB of memory"),
        ("llama", dict(hidden_size=...), "config.json is .*damaged .it lacks .hidden_size"),
        ("llama", dict(num_hidden_layers=10**9), "up to 1,000"),
        ("llama", dict(num_attention_heads=3), "config.json is .*damaged"),
        ("llama", dict(layer_types=["full_attention", "sliding_attention"]), "sliding_attention"),
        ("qwen2", dict(use_sliding_window=True), "use_sliding_window"),
        ("gpt2", dict(scale_attn_by_inverse_layer_idx=True), "scale_attn_by_inverse_layer_idx"),
        ("nanochat", dict(final_logit_softcapping=...), "final_logit_softcapping"),
    ],
)
def test_what_we_cannot_run_exactly_is_refused(save_theirs, name, changes, complaint):
    folder, _ = save_theirs(name)
    edit_config(folder, **changes)
    with pytest.raises(TokenglassError, match=complaint):
        tg.load(folder)


def test_the_first_gpt2_files_have_no_prefix_and_a_stored_mask(save_theirs):
    folder, theirs = save_theirs("gpt2")
    tensors = {
        k.removeprefix("transformer."): v
        for k, v in load_file(folder / "model.safetensors").items()
    }
    save_file(
        tensors | {"h.0.attn.bias": np.ones((1, 1, 64, 64), np.float32)},
        folder / "model.safetensors",
    )
    assert_same_logits(tg.load(folder), theirs)


def test_pickled_weights_are_refused(save_theirs):
    folder, _ = save_theirs("gpt2")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(TokenglassError, match="pickled"):
        tg.load(folder)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json", "run.json"])
def test_a_truncated_file_is_named(trained, tmp_path, name):
    folder = shutil.copytree(trained.folder, tmp_path / "run")
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(TokenglassError, match=f"{name} is.* damaged"):
        tg.load(folder)


def test_a_tokenizer_in_the_style_of_sentencepiece(save_theirs):
    folder, _ = save_theirs("llama")
    names = [*(f"<0x{byte:02X}>" for byte in range(256)), "<s>", *"▁dog", "▁d", "og", "▁dog"]
    merges = [("▁", "d"), ("o", "g"), ("▁d", "og")]
    library = tokenizers.Tokenizer(
        tokenizers.models.BPE({n: i for i, n in enumerate(names)}, merges, byte_fallback=True)
    )
    library.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    steps = tokenizers.decoders
    library.decoder = steps.Sequence(
        [steps.Replace("▁", " "), steps.ByteFallback(), steps.Fuse(), steps.Strip(" ", 1)]
    )
    library.add_special_tokens(["<s>"])
    library.save(str(folder / "tokenizer.json"))

    model, text = tg.load(folder), "dog é dog<s>"
    tokens = model.score(text).tokens
    assert [token.text for token in tokens] == ["dog", " ", "", "é", " dog", "<", "s", ">"]
    assert model.tokenizer.decode(token.id for token in tokens) == text
