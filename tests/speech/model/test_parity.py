"""Every stage against what upstream's code gave for the same weights, inputs and noise.

docs/speech-model.md says how `upstream.npz` was recorded. Two variables repeat the comparison with another
folder and its recording.
"""

import os
from pathlib import Path

import numpy as np
import pytest
import torch

from rocready.speech.model import features, load, prompts, seeded
from rocready.speech.model.interface import Audio, Finished, Reference, Request, Settings
from rocready.speech.model.utterance import Utterance
from rocready.tuning.models.timing import relative_error
from support.speech import voice_like

UPSTREAM = np.load(os.environ.get("SPEECH_PARITY_TENSORS", Path(__file__).with_name("upstream.npz")))
TEXT = "Hi [breath]给[j][ǐ] [AH0]!"
MODES = {
    "transcript": {"transcript": "Some words."},
    "alone": {},
    "instruction": {"instruction": "Speak softly."},
}
HEARD = Reference(*(UPSTREAM[f"44100/{each}"] for each in ("tokens", "mel", "speaker")))


@pytest.fixture(scope="module")
def model(request):
    folder = Path(os.environ.get("SPEECH_PARITY_FOLDER") or request.getfixturevalue("model_folder"))
    return load(folder, Settings(device="cpu")), folder


@pytest.fixture
def networks(model):
    with model[0].networks.active():
        yield model[0].networks


def assert_matches(found, name, within=1e-4):
    error = relative_error(torch.as_tensor(found), torch.from_numpy(UPSTREAM[name]))
    print(f"{name}: {error:.1e}")
    assert error < within


def watch(monkeypatch, owner, name, seen):
    """Keeps a copy of the first argument of each call."""
    original = getattr(owner, name)

    def watched(first, *rest):
        seen.append(np.array(first.tolist(), np.float32))
        return original(first, *rest)

    monkeypatch.setattr(owner, name, watched)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_front_end(model, rate):
    samples = voice_like(0.7, rate)
    narrow = features.resampled(samples, rate, 16000)
    assert_matches(features.for_tokens(narrow), f"{rate}/for_tokens")
    assert_matches(features.for_speaker(narrow), f"{rate}/for_speaker")
    found = model[0].analyse(samples, rate)
    assert found.tokens.tolist() == UPSTREAM[f"{rate}/tokens"].tolist()
    assert_matches(found.mel, f"{rate}/mel")
    assert_matches(found.speaker, f"{rate}/speaker")


@pytest.mark.parametrize(("seed", "mode"), list(enumerate(MODES)))
def test_language_model_and_sampling(model, networks, seed, mode):
    request = Request(TEXT, HEARD, seed=seed, **MODES[mode])
    prompt = prompts.prompt_for(request, prompts.tokenizer(model[1] / "CosyVoice-BlankEN"))
    assert prompt.text == UPSTREAM[f"{mode}/text"].tolist()
    utterance, seen = Utterance(0, request, prompt, networks.config.llm, print), []
    scores = networks.language.read(0, prompt.text, prompt.speech)
    while True:
        seen.append(scores[::32].clone())
        utterance.draw(scores.numpy())
        if utterance.complete:
            break
        scores = networks.language.advance({0: (utterance.drawn[-1], utterance.position)})[0]
    assert utterance.drawn == UPSTREAM[f"{mode}/drawn"].tolist()
    assert_matches(torch.stack(seen), f"{mode}/scores")


@pytest.mark.parametrize("name", ["final", "unfinished"])
def test_flow(networks, name):
    tokens = seeded.reference(61, 1).tokens.tolist()
    mel = networks.flow.mel(seeded.reference(17), tokens, final=name == "final")
    assert_matches(mel, f"flow/{name}", within=1e-5)  # The wrong kind of GELU is only 2.5e-5 off.


def test_vocoder(networks):
    mel, vocoder = torch.from_numpy(seeded.reference(200, 2).mel) / 2 + 2.5, networks.vocoder
    assert len(mel) > vocoder.windows[-1]
    assert_matches(vocoder.samples(mel)[::11], "vocoder/final")
    assert_matches(vocoder.samples(mel[:37])[-2000:], "vocoder/end")
    assert_matches(vocoder.samples(mel[:40], 27, 32)[-2000:], "vocoder/unfinished")


@pytest.mark.parametrize(
    ("name", "options"), [("whole", {}), ("slow", {"speed": 0.8}), ("stream", {"stream": True})]
)
def test_a_request_brings_the_same_mel_to_the_vocoder(model, monkeypatch, name, options):
    engine, seen = model[0], []
    watch(monkeypatch, engine.networks.vocoder, "samples", seen)
    *audio, end = engine.run([Request(TEXT, HEARD, "Some words.", seed=7, tokens=100, **options)])
    assert end == Finished(0, 100) and all(isinstance(each, Audio) for each in audio)
    assert [len(each) for each in seen] == UPSTREAM[f"{name}/frames"].tolist()
    assert sum(len(each.samples) for each in audio) == UPSTREAM[f"{name}/samples"]
    assert_matches(seen[-1][:, ::4], f"{name}/mel")
