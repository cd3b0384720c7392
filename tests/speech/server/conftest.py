import dataclasses
import signal

import pytest

pytest.importorskip("openai")

from rocready.speech.folders import analyser_of
from rocready.speech.voices import Recording, Voice, save_voice
from support.server import Server, gone
from support.speech import voice_like


@pytest.fixture(scope="session")
def saved_voice(engine, model_folder):
    samples = voice_like(0.5, seed=1)
    reference = engine.analyse(samples, 16000)
    return Voice("saved", reference, "Hi.", Recording(samples, 16000), analyser_of(model_folder))


@pytest.fixture(scope="session")
def running(tmp_path_factory, model_folder, recording, saved_voice):
    """Two workers with a batch of 2 each and a queue of 6. The voice `overflowing` makes the engine fail."""
    home = tmp_path_factory.mktemp("server")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROCREADY_HOME", str(home))
        save_voice(saved_voice).with_stem("damaged").write_bytes(b"?")
        huge = dataclasses.replace(saved_voice.reference, mel=saved_voice.reference.mel * 0 + 3e38)
        save_voice(dataclasses.replace(saved_voice, name="overflowing", reference=huge))
    options = ("--device", "cpu,cpu", "--batch", 2, "--queue", 6, "--voice", f"given={recording}")
    with Server(home, "--model", model_folder, *options) as server:
        server.logged("Ready at")
        yield server
        workers = [worker["pid"] for worker in server.health()["workers"]]
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(30) == 0
        assert all(map(gone, workers))
        assert "Traceback" not in server.log


@pytest.fixture
def server(running):
    """Every test must leave it idle."""
    yield running
    running.settle()


@pytest.fixture
def client(server):
    with server.client() as client:
        yield client
