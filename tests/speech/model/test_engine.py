import random
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch

from rocready.errors import InputError
from rocready.speech.model import language, seeded
from rocready.speech.model.interface import Audio, Failed, Finished, Request, Settings
from rocready.tuning.models.timing import relative_error

VOICE = seeded.reference(9)
HELLO = Request("hello there", VOICE, tokens=12)
MIXED = [
    Request("one two three", VOICE, "as it was said", seed=1, tokens=31),
    Request("four", seeded.reference(30, 1), seed=2, tokens=7, speed=1.5),
    Request("five six " * 20, seeded.reference(4, 2), instruction="sadly", seed=3, tokens=55, stream=True),
    Request("seven", VOICE, "other words", seed=2**64 - 1),
    replace(HELLO, seed=5),
]


def fresh(**settings):
    return seeded.engine("tiny", Settings("cpu", **settings))


@pytest.fixture(scope="module")
def alone():
    return fresh()


@pytest.fixture(scope="module")
def expected(alone):
    return [spoken(alone, [each])[0] for each in MIXED]


def spoken(engine, requests):
    """The samples of each request, or its error."""
    chunks, found = {at: [] for at in range(len(requests))}, {}
    for event in engine.run(requests):
        assert event.ticket not in found
        if isinstance(event, Audio):
            chunks[event.ticket].append(event.samples)
        else:
            found[event.ticket] = (
                event.error if isinstance(event, Failed) else np.concatenate(chunks[event.ticket])
            )
    assert engine.pending == 0
    return [found[at] for at in range(len(requests))]


def assert_same(found, wanted):
    for one, other in zip(found, wanted, strict=True):
        assert relative_error(torch.from_numpy(one), torch.from_numpy(other)) < 1e-4


def failing(monkeypatch, owner, name, when, error):
    original, calls = getattr(owner, name), []

    def instead(*given, **named):
        calls.append(given)
        if when(len(calls), *given):
            raise error
        return original(*given, **named)

    monkeypatch.setattr(owner, name, instead)
    return calls


@pytest.mark.parametrize("batch", [3, 8])
def test_a_request_is_the_same_in_a_batch_as_alone(expected, monkeypatch, batch):
    engine = fresh(batch=batch)
    calls = failing(monkeypatch, engine.networks.language, "advance", lambda *_: False, None)
    assert_same(spoken(engine, MIXED), expected)
    assert max(len(rows) for (rows,) in calls) == min(batch, len(MIXED))


def test_the_seed_changes_the_speech(alone, expected):
    assert np.abs(spoken(alone, [replace(HELLO, seed=6)])[0] - expected[-1]).max() > 1e-2


def test_the_cache_grows_and_keeps_its_content(alone):
    """Token by token across its first capacity, against the whole text read at once."""
    tokens, model = seeded.reference(language.FIRST_CAPACITY + 2).tokens.tolist(), fresh().networks
    with model.active():
        model.language.read(0, [1], tokens[:-8])
        for at in range(len(tokens) - 8, len(tokens)):
            found = model.language.advance({0: (tokens[at], at + 3)})[0]
        assert relative_error(found, alone.networks.language.read(0, [1], tokens)) < 1e-5


@pytest.mark.parametrize("speed", [0.25, 0.9, 1, 1.7, 4])
def test_a_stream_joins_up_as_if_its_mel_were_spoken_at_once(alone, monkeypatch, speed):
    vocoder = alone.networks.vocoder
    calls = failing(monkeypatch, vocoder, "samples", lambda *_: False, None)
    (found,) = spoken(alone, [replace(HELLO, tokens=50, stream=True, speed=speed)])
    assert len(calls) == 2 and len(found) == 480 * int(100 / speed)
    assert_same([found], [vocoder.samples(calls[-1][0]).numpy()])


def test_a_stream_starts_before_the_last_token(alone):
    ticket = alone.submit(replace(HELLO, tokens=400, stream=True))
    steps = next(at for at in range(1, 400) if alone.step())
    assert steps == 25 + 16 + 3  # A chunk, the rest of the recording's chunk, and the look-ahead.
    alone.cancel(ticket)
    assert alone.step() == [Finished(ticket, steps, cancelled=True)]


def test_closing_a_run_leaves_nothing(alone):
    events = alone.run([replace(HELLO, tokens=400, stream=True), HELLO])
    next(events)
    events.close()
    assert (alone.pending, alone.step()) == (0, [])


def test_every_ticket_ends_once_whatever_other_threads_do():
    engine, tickets, ends = fresh(batch=3), [], []

    def client(seed):
        draw = random.Random(seed)
        for _ in range(8):
            tickets.append(ticket := engine.submit(replace(HELLO, tokens=draw.randint(1, 9))))
            threading.Event().wait(draw.random() / 100)
            if draw.random() < 0.7:
                engine.cancel(ticket)

    threads = [threading.Thread(target=client, args=(seed,)) for seed in range(4)]
    for each in threads:
        each.start()
    while any(each.is_alive() for each in threads) or engine.pending:
        ends += [each for each in engine.step() if not isinstance(each, Audio)]
    assert sorted(each.ticket for each in ends) == sorted(tickets) == list(range(32))
    assert {each.cancelled for each in ends} == {True, False}


@pytest.mark.parametrize(
    ("part", "method", "call"),
    [("language", "advance", 4), ("language", "read", 3), ("vocoder", "samples", 2)],
)
def test_lack_of_memory_halves_the_batch_and_loses_nothing(expected, monkeypatch, part, method, call):
    engine = fresh(batch=4)
    error = torch.OutOfMemoryError("HIP out of memory. Tried to allocate 2.00 GiB")
    failing(monkeypatch, getattr(engine.networks, part), method, lambda count, *_: count == call, error)
    assert_same(spoken(engine, MIXED), expected)
    assert engine.batch == 2
    assert "Memory ran out, so the batch was halved to 2." in [
        each.message for each in engine.take_findings()
    ]
    assert engine.take_findings() == []


def test_a_stream_goes_on_after_lack_of_memory_in_its_first_chunk(expected, monkeypatch):
    engine = fresh(batch=2)
    failing(monkeypatch, engine.networks.flow, "mel", lambda count, *_: count == 1, MemoryError())
    assert_same(spoken(engine, MIXED[2:3]), expected[2:3])


def test_audio_does_not_wait_for_that_of_the_rest_of_its_batch():
    engine = fresh(batch=2)
    tickets = [engine.submit(replace(HELLO, tokens=1)) for _ in range(2)]
    assert [{event.ticket for event in engine.step()} for _ in tickets] == [{each} for each in tickets]


def test_a_request_that_never_fits_fails_alone(monkeypatch):
    engine = fresh(batch=2)
    failing(
        monkeypatch, engine.networks.flow, "mel", lambda _, voice, tokens: len(tokens) == 5, MemoryError()
    )
    large, small = spoken(engine, [replace(HELLO, tokens=5), HELLO])
    assert "memory ran out even for one request" in str(large) and len(small) == 12 * 960


def test_an_error_reaches_its_requests_and_the_engine_goes_on(expected, monkeypatch):
    engine, error = fresh(batch=2), RuntimeError("HIP error: invalid device function")
    failing(monkeypatch, engine.networks.language, "advance", lambda count, *_: count == 2, error)
    found = spoken(engine, MIXED)
    assert found[:2] == [error, error]
    assert_same(found[2:], expected[2:])


def engine_with(monkeypatch, name, change, **settings):
    original = seeded.take
    monkeypatch.setattr(
        seeded,
        "take",
        lambda at, *shape: change(original(at, *shape)) if at.endswith(name) else original(at, *shape),
    )
    return fresh(**settings)


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("llm_decoder.weight", np.nan, "the language model gave numbers that are not finite"),
        ("proj_out.bias", np.inf, "the flow gave numbers that are not finite"),
        ("conv_pre.bias", np.nan, "the vocoder gave numbers that are not finite"),
        ("conv_post.bias", -40, "the model gave only silence"),
    ],
)
def test_no_nan_or_silence_comes_out(monkeypatch, name, value, said):
    engine = engine_with(monkeypatch, name, lambda tensor: tensor.fill_(value), precision="bf16")
    (event,) = engine.run([HELLO])
    assert str(event.error) == f"{said} in bf16: use --precision fp32"


def test_a_nan_stays_with_its_request(monkeypatch, expected):
    bad = seeded.engine("tiny", Settings("cpu"))._encode("poison")[0]
    engine = engine_with(
        monkeypatch,
        "embed_tokens.weight",
        lambda table: table.index_fill_(0, torch.tensor(bad), np.nan),
        batch=2,
    )
    found = spoken(engine, [MIXED[0], replace(HELLO, text="poison " * 60), MIXED[4]])
    assert "not finite" in str(found[1])
    assert_same(found[::2], expected[::4])


def test_a_flow_that_overflows_in_half_precision_is_run_again_wider(monkeypatch):
    engine = engine_with(monkeypatch, "0.ff.ff.0.0.bias", lambda bias: bias + 6e4)
    networks = engine.networks
    wanted = spoken(engine, [HELLO])[0]
    networks.flow.dtype = torch.float16
    assert_same(spoken(engine, [HELLO]), [wanted])
    assert [each.id for each in engine.take_findings()] == ["overflow"]


def test_half_precision_halves_the_matrices_and_keeps_the_fragile_parts():
    networks = fresh(precision="bf16").networks
    kinds = {name: each.dtype for name, each in networks.language._qwen.named_parameters()}
    assert all(kind == (torch.float32 if "norm" in name else torch.bfloat16) for name, kind in kinds.items())
    assert {tensor.dtype for block in networks.flow._blocks for layer in block for tensor in layer} == {
        torch.bfloat16
    }
    with networks.active():
        assert (
            networks.language.read(0, [1], [2]).dtype == networks.flow.mel(VOICE, [1]).dtype == torch.float32
        )


def test_a_long_pause_is_cut_and_a_speech_without_end_is_stopped(monkeypatch):
    def pauses(weights):
        weights[[1, 2, 28, 29]] = torch.cat([weights[:2], -weights[:2]]) * 1e3
        weights[[55, 248, 494, 2241, 2242, 2322, 2323]] = 0
        return weights

    engine = engine_with(monkeypatch, "llm_decoder.weight", pauses)
    engine.networks.config.llm.sampling.tau_r = 2  # Repeats are allowed.
    assert list(engine.run([Request("hello", VOICE)]))[-1] == Finished(0, 5)
    assert [each.id for each in engine.take_findings()] == ["speech-cut"]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"text": " <|endofprompt|> "}, "no text to speak"),
        ({"text": "a " * 201}, "the text is longer than the limit of 200 tokens"),
        ({"transcript": "a" * 10**7}, "the transcript is longer than the limit of 300"),
        ({"instruction": "a " * 301}, "the instruction is longer"),
        ({"speed": float("nan")}, "the speed is from 0.25 to 4"),
        ({"seed": -1}, "the seed is from 0"),
        ({"tokens": 0}, "from 1 to 4000 speech tokens"),
        ({"reference": replace(VOICE, tokens=VOICE.tokens + 6561)}, "does not fit this model"),
        ({"reference": replace(VOICE, mel=VOICE.mel[1:])}, "does not fit this model"),
        ({"reference": replace(VOICE, speaker=VOICE.speaker * np.nan)}, "does not fit this model"),
    ],
)
def test_a_bad_request_is_refused(alone, changes, said):
    with pytest.raises(InputError, match=said):
        alone.submit(replace(HELLO, **changes))
    assert alone.pending == 0


def test_new_lengths_bring_no_new_convolutions(alone, monkeypatch):
    calls = failing(monkeypatch, torch.nn.functional, "conv1d", lambda *_: False, None)

    def shapes(*lengths):
        calls.clear()
        spoken(alone, [replace(HELLO, tokens=each) for each in lengths])
        return {(inputs.shape, weight.shape) for inputs, weight, *_ in calls}

    assert shapes(3, 41, 260) <= shapes(20, 70, 150) != set()
