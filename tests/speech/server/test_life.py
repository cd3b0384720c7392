"""Starting, stopping, and workers that die."""

import http.client
import os
import shutil
import signal
import socket

import openai
import psutil
import pytest

from support.cli import assert_refused, rocready
from support.server import LONG, SHORT, Server, events, gone, until


def test_a_server_with_a_key_outlives_a_stalled_client_a_full_log_and_a_hung_worker_until_none_starts(
    tmp_path, model_folder, recording
):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    options = ("--model", folder, "--voice", recording, "--device", "cpu", "--batch", 2, "--timeout", 4)
    with Server(tmp_path, *options, key="secret") as server:
        assert server.ask("GET", "/health", None, {}) == (503, {"status": "starting"})
        with server.client(api_key="wrong") as client, pytest.raises(openai.AuthenticationError):
            client.models.list()
        with server.client() as client:  # It waits for the model.
            assert client.audio.speech.create(model="m", voice="sample", input=SHORT).content

        unread = server.order(LONG, speed=0.25, stream_format="sse").getresponse()
        server.settle(60)
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            unread.read()

        plain, as_events = (server.order(LONG, stream_format=each) for each in ("audio", "sse"))
        plain, as_events = plain.getresponse(), as_events.getresponse()
        first = server.health()["workers"][0]["pid"]
        os.kill(first, signal.SIGSTOP)
        process = psutil.Process(server.process.pid)
        limits = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (len(server.log), limits[1]))  # As if its log's disk were full.
        unbegun = server.order(SHORT)
        with pytest.raises(http.client.IncompleteRead):
            plain.read()
        assert "no sign of life for 4 s" in events(as_events)[-1]["error"]["message"]
        assert unbegun.getresponse().status == 500
        status, health = server.ask("GET", "/health")
        assert (status, health["status"], health["workers"][0]["state"]) == (503, "down", "restarting")
        assert gone(first)

        last = server.order(LONG).getresponse()  # It waits for the new worker.
        (worker,) = server.health()["workers"]
        assert (last.status, worker["state"], worker["restarts"]) == (200, "ready", 1)
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
        (folder / "cosyvoice3.yaml").unlink()
        os.kill(worker["pid"], signal.SIGKILL)
        with pytest.raises(http.client.IncompleteRead):
            last.read()
        assert server.process.wait(60) == 1
        assert "signal 9" in server.log
        assert "the last worker is lost" in server.log
        assert "secret" not in server.log


def listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def test_ctrl_c_lets_requests_finish_and_a_second_ends_them(tmp_path, model_folder, recording):
    with Server(tmp_path, "--model", model_folder, "--voice", recording, "--batch", 2) as server:
        endless = server.order(LONG, stream_format="sse", speed=4).getresponse()
        worker = server.health()["workers"][0]["pid"]
        os.kill(worker, signal.SIGSTOP)
        short = server.order(SHORT)
        until(lambda: server.work()["requests"] == 2)
        os.killpg(server.process.pid, signal.SIGINT)
        until(lambda: not listening(server))
        os.kill(worker, signal.SIGCONT)
        assert len(short.getresponse().read()) > 1000
        os.killpg(server.process.pid, signal.SIGINT)
        assert events(endless)[-1]["error"]["code"] == "stopping"
        assert server.process.wait(30) == 0
        assert gone(worker)
        assert "Traceback" not in server.log


def test_a_worker_ends_when_its_server_is_killed(tmp_path, model_folder):
    with Server(tmp_path, "--model", model_folder) as server:
        until(lambda: server.health()["workers"][0]["pid"])
        (worker,) = psutil.Process(server.process.pid).children()
        server.process.kill()
        assert until(lambda: gone(worker.pid), 30)


def test_a_model_that_does_not_load_is_one_message(tmp_path, model_folder, recording):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    (folder / "cosyvoice3.yaml").write_text("[")
    options = ("--port", 0, "--model", folder, "--no-verify", "--voice", recording)
    assert_refused(rocready("serve", *options, env={"ROCREADY_HOME": tmp_path}), "cosyvoice3.yaml")


def test_a_port_in_use_is_refused_before_the_model_is_looked_for(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = rocready("serve", "--port", taken.getsockname()[1], "--model", tmp_path / "none")
    assert_refused(done, "is in use")
