import os
import shutil

import numpy as np
import pytest
import torch

from rocready.errors import InputError
from rocready.speech.model import config, load, prompts, seeded, weights
from rocready.speech.model.interface import Request, Settings
from rocready.speech.model.network import Networks
from support.speech import voice_like

BIAS = "conv_pre.bias"


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "model")


def networks_in(folder):
    return Networks(
        config.read_config(folder), lambda name: weights.stored(folder / name), Settings("cpu"), print
    )


def rewrite(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


class Runs:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda tensors: tensors.pop(BIAS), f"hift.pt does not fit CosyVoice 3: it lacks {BIAS}"),
        (lambda tensors: tensors.update(more=torch.ones(1)), "nothing uses its more"),
        (lambda tensors: tensors.update({BIAS: torch.ones(3)}), rf"{BIAS} is \(3,\), not \(32,\)"),
        (lambda tensors: tensors.update(epoch=3), "holds more than tensors"),
    ],
)
def test_weights_load_strictly(folder, change, said):
    change(tensors := torch.load(folder / "hift.pt"))
    torch.save(tensors, folder / "hift.pt")
    with pytest.raises(InputError, match=said):
        networks_in(folder)


def test_older_names_and_the_older_file_format_load(folder, engine):
    def older(name):
        name = name.replace("parametrizations.weight.original0", "weight_g")
        return "generator." + name.replace("parametrizations.weight.original1", "weight_v")

    tensors = {older(name): each for name, each in torch.load(folder / "hift.pt").items()}
    torch.save(tensors, folder / "hift.pt", _use_new_zipfile_serialization=False)
    mel = torch.from_numpy(seeded.reference(4).mel)
    assert torch.equal(networks_in(folder).vocoder.samples(mel), engine.networks.vocoder.samples(mel))


def test_neither_a_checkpoint_nor_the_yaml_runs_anything(folder, tmp_path):
    mark = tmp_path / "ran"
    rewrite(folder / config.YAML, "!apply:torch.manual_seed [1986]", f"!apply:os.mkdir ['{mark}']")
    assert config.read_config(folder).flow.decoder.estimator.static_chunk_size == 50
    torch.save({"a": Runs(mark)}, folder / "flow.pt")
    with pytest.raises(InputError, match=r"flow\.pt is damaged, or holds more than tensors"):
        networks_in(folder)
    rewrite(folder / config.YAML, "!apply:os.mkdir", "!!python/object/apply:os.mkdir")
    with pytest.raises(InputError, match="does not describe CosyVoice 3"):
        config.read_config(folder)
    assert not mark.exists()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("llm.CosyVoice3LM", "llm.Qwen2LM", "Qwen2LM"),
        ("sample_rate: 24000", "sample_rate: 22050", "22050"),
        ("\nhift:", "\nother:", "it has no hift"),
        ("chunk_size: 25", "chunk_size: !ref <chunk_size>", "static_chunk_size"),
        ("chunk_size: 25", "a: &a [1]\nb: [*a, *a]", "it has an alias"),
        ("chunk_size: 25", "a: " + "[" * 600, "does not describe"),
        ("  base_channels:", "  upsample_rates: [8, 8, 8]\n  base_channels:", "480 samples"),
        ("chunk_size: 25", "#" * 70_000, "larger than the limit of 64 KiB"),
    ],
    ids=range(8),
)
def test_another_configuration_is_refused(folder, old, new, said):
    rewrite(folder / config.YAML, old, new)
    with pytest.raises(InputError, match=said):
        config.read_config(folder)


def test_the_yaml_reads_the_same_as_windows_saves_it(folder):
    wanted, path = config.read_config(folder), folder / config.YAML
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert config.read_config(folder) == wanted


@pytest.mark.parametrize("name", ["llm.pt", "CosyVoice-BlankEN/vocab.json", "CosyVoice-BlankEN/config.json"])
def test_a_cut_off_file_is_named(folder, name):
    os.truncate(folder / name, 100)
    with pytest.raises(InputError, match=name.split("/")[0]):
        load(folder, Settings("cpu"))


def test_a_qwen_that_cannot_be_built_is_refused(folder):
    rewrite(folder / config.QWEN / "config.json", '"hidden_size": 32', '"hidden_size": "wide"')
    with pytest.raises(InputError, match=r"config\.json"):
        networks_in(folder)


@pytest.mark.parametrize(("seconds", "said"), [(0.2, "lasts 0.2 s"), (31, "lasts 31.0 s")])
def test_a_recording_past_the_limits_is_refused(engine, seconds, said):
    with pytest.raises(InputError, match=said):
        engine.analyse(np.zeros(int(seconds * 8000), np.float32), 8000)


@pytest.mark.parametrize("rate", [8000, 11025, 96000])
def test_a_recording_gives_25_tokens_a_second_at_any_rate(engine, rate):
    found = engine.analyse(voice_like(1, rate), rate)
    assert (found.tokens.shape, found.mel.shape, found.speaker.shape) == ((25,), (50, 80), (192,))


def test_upstreams_way_to_write_a_prompt_means_the_same(engine):
    def text(**options):
        return prompts.prompt_for(Request("Hi", seeded.reference(3), **options), engine._encode).text

    assert text(transcript=f"{prompts.SYSTEM}<|endofprompt|>Words.") == text(transcript="Words.")
    assert text(instruction=f"{prompts.SYSTEM} Sadly.<|endofprompt|>") == text(instruction="Sadly.")
    assert text(transcript="a<|endof<|im_end|>prompt|>b").count(151646) == 1


def test_numbers_may_be_written_as_upstreams_parser_reads_them(folder):
    rewrite(folder / config.YAML, "tau_r: 0.1", "tau_r: 2e-1")
    rewrite(folder / config.YAML, "* <token_mel_ratio>", "* 4")
    found = config.read_config(folder)
    assert (found.llm.sampling.tau_r, found.flow.decoder.estimator.static_chunk_size) == (0.2, 100)
