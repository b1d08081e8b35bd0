"""Whatever has happened to a model's folder, it opens as a sound model or gets one clear line."""

import json
import random
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import tokenglass as tg
from tokenglass import TokenglassError
from tokenglass.store import weight_files

INDEX = "model.safetensors.index.json"
ODD_VALUES = [
    None, True, 0, -1, 3, 2.5, 10**9, 10**400, float("nan"), float("inf"), "", "8", "\x1b[2J", [],
    [1, 2, 3, 4], [[]], ["a", "b", "c", "d"], {}, {"rope_type": "llama3"}, {"a": 1}, "../x", "a\0",
]  # fmt: skip


@pytest.fixture
def copy_of(random_model, tmp_path):
    return lambda kind: shutil.copytree(random_model(kind, layers=1).folder, tmp_path / "model")


def shard(folder):
    tensors = load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    homes = {name: f"model-{n % 2}.safetensors" for n, name in enumerate(sorted(tensors))}
    for file in set(homes.values()):
        save_file({k: v for k, v in tensors.items() if homes[k] == file}, folder / file)
    (folder / INDEX).write_text(json.dumps({"weight_map": homes}))


def with_odd_value(document, chance):
    """`document` with one of its values, at any depth, replaced or left out."""
    if not isinstance(document, dict) or not document or chance.random() < 0.05:
        return chance.choice(ODD_VALUES)
    key = chance.choice(sorted(document))
    if chance.random() < 0.1:
        return {name: value for name, value in document.items() if name != key}
    return document | {key: with_odd_value(document[key], chance)}


def with_bad_bytes(data, chance):
    at = chance.randrange(min(len(data), 1500))
    noise = chance.randbytes(chance.randint(1, 4))
    return chance.choice([data[:at], data[:at] + noise + data[at + len(noise) :], data + noise])


def complaint_about(folder):
    try:
        model = tg.load(folder)
    except TokenglassError as error:
        assert "\n" not in str(error) and "--" not in str(error).replace(str(folder), "")
        return str(error)
    hash(model.config)  # it is an argument that compiled code is looked up by
    assert 0 < model.config.norm_eps < 1e30 and 0 < model.config.rotary_base < 1e30
    return None


@pytest.mark.parametrize("kind", ["gpt2", "nanochat", "llama", "post-norm"])
def test_odd_values_in_the_config(copy_of, kind):
    folder, chance = copy_of(kind), random.Random(0)
    sound, complaints = json.loads((folder / "config.json").read_text()), []
    for _ in range(120):
        (folder / "config.json").write_text(json.dumps(with_odd_value(sound, chance)))
        complaints.append(complaint_about(folder))
    assert sum("config.json is missing or damaged" in (line or "") for line in complaints) > 30


def test_odd_values_in_the_index(copy_of):
    folder, chance = copy_of("llama"), random.Random(0)
    shard(folder)
    assert complaint_about(folder) is None
    sound = json.loads((folder / INDEX).read_text())
    for _ in range(80):
        (folder / INDEX).write_text(json.dumps(with_odd_value(sound, chance)))
        assert INDEX in (complaint_about(folder) or INDEX)


@pytest.mark.parametrize("name", ["config.json", INDEX, "model-0.safetensors"])
def test_bad_bytes(copy_of, name):
    folder, chance = copy_of("llama"), random.Random(0)
    shard(folder)
    sound, complaints = (folder / name).read_bytes(), []
    for _ in range(80):
        (folder / name).write_bytes(with_bad_bytes(sound, chance))
        complaints.append(complaint_about(folder) or "")
    assert sum(f"{name} is missing or damaged" in line for line in complaints) > 50
    (folder / name).unlink()
    assert f"has no {name.removesuffix('.index.json')}" in complaint_about(folder)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e30])
def test_a_weight_that_is_no_number(copy_of, value):
    file = copy_of("gpt2") / "model.safetensors"
    tensors = load_file(file)
    tensors["transformer.wpe.weight"][3, 5] = value
    save_file(tensors, file)
    assert "damaged (transformer.wpe.weight holds NaN" in complaint_about(file.parent)


def test_a_newer_format_and_another_runs_tokenizer(copy_of, tokenizer):
    folder = copy_of("post-norm")
    (folder / "tokenizer.json").unlink()
    tokenizer.as_of(10).save(folder)
    assert "tokenizer and config that came with it" in complaint_about(folder)
    fields = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(fields | {"format": 99}))
    assert "newer tokenglass" in complaint_about(folder)


def test_a_checkpoint_that_arrives_while_loading_is_not_mixed_in(copy_of, monkeypatch):
    file = copy_of("gpt2") / "model.safetensors"
    later = file.with_name("later")
    save_file({name: 0 * tensor for name, tensor in load_file(file).items()}, later)
    read, waiting = weight_files._read_tensor, [later]

    def interrupted(*arguments):
        tensor = read(*arguments)
        if arguments[1] == "transformer.h.0.ln_1.weight" and waiting:
            waiting.pop().replace(file)
        return tensor

    monkeypatch.setattr(weight_files, "_read_tensor", interrupted)
    assert not tg.load(file.parent).weights["blocks"][0]["attn_norm"]["gain"].any()
    assert not waiting
