"""Many clients at once, and clients that leave."""

import contextlib
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest

from rocready.speech.encoding import FORMATS
from rocready.speech.server.jobs import MOST_AHEAD
from rocready.speech.server.running import ENCODING_THREADS
from support.audio import decode
from support.server import LONG, SHORT, until

pytestmark = pytest.mark.xdist_group("server")
MEGABYTE = 1 << 20
GROWTH = 16 * MEGABYTE  # For each process, as its heap settles.


def speak(client, seed, text=SHORT, **fields):
    fields = {"response_format": "pcm", "extra_body": {"seed": seed}, **fields}
    return client.audio.speech.with_streaming_response.create(model="m", voice="saved", input=text, **fields)


def heard(client, seed):
    with speak(client, seed) as reply:
        return decode(reply.read(), "pcm")


def test_requests_share_batches_on_both_workers_and_sound_as_they_do_alone(server, client):
    alone = [heard(client, seed) for seed in range(8)]
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(lambda seed: heard(client, seed), range(8)))
    for one, other in zip(alone, together, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)
    assert [worker["largest_batch"] for worker in server.health()["workers"]] == [2, 2]


def test_audio_comes_early_and_leaving_cancels_the_rest(server, client):
    cancelled, spoken = server.total("cancelled"), server.total("spoken")
    with speak(client, 0, LONG) as reply:
        assert next(reply.iter_bytes())
    server.settle()
    assert server.total("cancelled") > cancelled
    assert server.total("spoken") < spoken + 10


def test_a_full_queue_answers_429_and_those_who_leave_it_are_never_spoken(server, client):
    before = server.total("cancelled") + server.total("spoken")
    with contextlib.ExitStack() as stack:
        for _ in range(server.health()["capacity"]):
            stack.callback(server.order(LONG, stream=False).close)
        until(lambda: server.work() == {"requests": 10, "waiting": 6, "tickets": 4, "pending": 4})
        with pytest.raises(openai.RateLimitError) as caught:
            heard(client, 0)
    assert caught.value.response.headers["retry-after"] == "1"
    server.settle()
    assert len(heard(client, 0))
    assert server.total("cancelled") + server.total("spoken") < before + 20  # Of 800 segments.


def test_a_short_request_gets_its_turn_while_long_ones_fill_every_batch(server, client):
    with contextlib.ExitStack() as stack:
        for _ in range(4):
            stack.callback(server.order(LONG, speed=4, stream=False).close)
        until(lambda: server.work()["pending"] == 4)
        spoken = server.total("spoken")
        assert len(heard(client, 0))
        assert server.total("spoken") < spoken + 12  # Each of the four has 80 segments.


def test_a_client_that_does_not_read_pauses_its_own_work(server):
    spoken = server.total("spoken")
    with contextlib.closing(server.order(LONG, speed=0.25, stream_format="sse")) as connection:
        response = connection.getresponse()
        paused = {"requests": 1, "waiting": 0, "tickets": 0, "pending": 0}
        until(lambda: server.work() == paused)
        time.sleep(0.3)
        assert server.work() == paused
        assert server.total("spoken") <= spoken + MOST_AHEAD + 1
        while not server.work()["tickets"]:
            assert response.read(100_000)


def visit(server, client, seed):
    """One request, which ends in one of four ways."""
    chance = random.Random(seed)
    way = chance.choices(["heard", "left at once", "left early", "left midway"], [30, 6, 3, 1])[0]
    format = chance.choice(FORMATS)
    if way == "heard":
        with speak(client, seed, response_format=format, speed=4) as reply:
            assert reply.read()
    elif way == "left midway":
        events = chance.choice(["audio", "sse"])
        with speak(client, seed, LONG, response_format=format, stream_format=events, speed=4) as reply:
            assert next(reply.iter_bytes())
    else:
        with contextlib.closing(server.order(LONG, response_format=format)):
            time.sleep(0.1 * (way == "left early"))
    return way


def crowd(server, seeds):
    def one_client(own):
        with server.client(max_retries=5) as client:  # Those who left may hold places for a moment.
            return [visit(server, client, seed) for seed in own]

    with ThreadPoolExecutor(8) as threads:
        return Counter(
            way for ways in threads.map(one_client, [seeds[at::8] for at in range(8)]) for way in ways
        )


def snapshot(server):
    return server.health()["tasks"], server.usage()


def leaks(server, before):
    tasks, usage = snapshot(server)
    found = {name for name, count in server.work().items() if count}
    found |= {"tasks"} if tasks > before[0] else set()
    for old, new in zip(before[1], usage, strict=True):
        found |= {"threads"} if new.threads > old.threads + ENCODING_THREADS else set()
        found |= {"descriptors"} if new.descriptors > old.descriptors + 1 else set()  # The health call's own.
        found |= {"memory"} if new.memory > old.memory + GROWTH else set()
    return found


def test_200_requests_from_8_clients_leak_nothing(server):
    crowd(server, range(1000, 1024))
    server.settle()
    before, cancelled = snapshot(server), server.total("cancelled")
    ways = crowd(server, range(200))
    server.settle()
    assert (ways.total(), len(ways)) == (200, 4)
    assert server.total("cancelled") >= cancelled + ways["left midway"]
    with contextlib.suppress(AssertionError):  # The last connections may still be closing.
        until(lambda: not leaks(server, before), 5)
    assert not leaks(server, before), (before, snapshot(server))


def test_the_leak_check_sees_what_open_requests_hold(server):
    before = snapshot(server)
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            stack.callback(server.order(LONG, stream=False).close)
        expected = {"requests", "waiting", "tickets", "pending", "tasks", "descriptors"}
        until(lambda: leaks(server, before) >= expected, 20)
    server.settle()
    worker = before[1][-1]
    before[1][-1] = worker._replace(threads=worker.threads - 8, memory=worker.memory - 4 * GROWTH)
    assert leaks(server, before) == {"threads", "memory"}
