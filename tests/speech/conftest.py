import os

import pytest

from support.speech import tiny_folder, voice_like

# Tests run side by side, and threads that spin while they wait make a busy CPU many times slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    return tiny_folder(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="session")
def engine(model_folder):
    from rocready.speech.model import load
    from rocready.speech.model.interface import Settings

    return load(model_folder, Settings(device="cpu", batch=4))


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    import soundfile

    path = tmp_path_factory.mktemp("recording") / "sample.wav"
    soundfile.write(path, voice_like(), 16000)
    return path
