import contextlib
import hashlib
import http.server
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import msgspec
import pytest

from rocready.errors import InputError
from rocready.speech import checksums, folders, hubs, release

OFFICIAL = release.official()
CONTENT = {name: name.encode() * 500 for name in OFFICIAL.files}
PINNED = f"/{OFFICIAL.repository}/resolve/29e01c4e8d000f4bcd70751be16fa94bf3d85a18/"


def sha(data):
    return hashlib.sha256(data).hexdigest()


class Hub(http.server.BaseHTTPRequestHandler):
    """Both hubs' layouts. It hangs up after `most` bytes, and answers 503 once `answers` are used up."""

    def do_GET(self):
        hub, parts = self.server, urlsplit(self.path)
        query, name = parse_qs(parts.query), parts.path.removeprefix(PINNED)
        if parts.path == f"/api/v1/models/{OFFICIAL.repository}/repo" and query["Revision"] == ["master"]:
            name = query["FilePath"][0]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        hub.asked.append((name, start))
        if name not in hub.files or len(hub.asked) > hub.answers:
            self.send_error(503)
            return
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(hub.files[name]) - start))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(hub.files[name][start:][: hub.most])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """A release with the official names and small contents, served on loopback."""
    files = {name: release.File(len(data), sha(data)) for name, data in CONTENT.items()}
    monkeypatch.setattr(release, "official", lambda: msgspec.structs.replace(OFFICIAL, files=files))
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path / "home"))
    for name in [*(each for each in os.environ if each.lower().endswith("_proxy")), "HF_HUB_OFFLINE"]:
        monkeypatch.delenv(name, raising=False)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.asked, server.most, server.answers = dict(CONTENT), [], None, 1000
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", server.url + "/")
        monkeypatch.setenv("MODELSCOPE_ENDPOINT", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def given(tmp_path):
    for name, data in CONTENT.items():
        (tmp_path / "model" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "model" / name).write_bytes(data)
    return tmp_path / "model"


def assert_whole(folder):
    assert {name: (folder / name).read_bytes() for name in CONTENT} == CONTENT
    assert not list(folder.rglob("*.part"))


@pytest.mark.parametrize("name", hubs.HUBS)
def test_the_needed_files_are_downloaded_once(hub, name):
    assert_whole(folder := folders.model_folder(None, hub=name))
    assert folders.model_folder(None, offline=True) == folder
    assert hub.asked == [(each, 0) for each in CONTENT]


def test_the_hubs_own_addresses(monkeypatch):
    monkeypatch.delenv("HF_ENDPOINT")
    monkeypatch.delenv("MODELSCOPE_ENDPOINT")
    monkeypatch.setenv("MODELSCOPE_DOMAIN", "www.modelscope.ai")
    assert hubs.address("huggingface", OFFICIAL, "a/b.pt") == f"https://huggingface.co{PINNED}a/b.pt"
    assert hubs.address("modelscope", OFFICIAL, "a/b.pt") == (
        f"https://www.modelscope.ai/api/v1/models/{OFFICIAL.repository}/repo?Revision=master&FilePath=a%2Fb.pt"
    )


def test_a_proxy_is_used(hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.invalid")
    monkeypatch.setenv("http_proxy", hub.url)
    assert_whole(folders.model_folder(None))


def test_a_download_goes_on_after_a_dropped_line_and_after_a_failure(hub):
    hub.most, hub.answers = 3000, 2
    with pytest.raises(InputError, match=r"answered 503.*--hub modelscope"):
        folders.model_folder(None)
    hub.answers = 1000
    assert_whole(folders.model_folder(None))
    assert [start for name, start in hub.asked if name == "cosyvoice3.yaml"] == [0, 3000, 6000, 6000]


def test_a_line_that_gains_nothing_is_given_up(hub):
    hub.most = 0
    with pytest.raises(InputError, match="the download failed"):
        folders.model_folder(None)
    assert len(hub.asked) == 1


@pytest.mark.parametrize("size", [10, 3000, 99999])
def test_a_wrong_download_is_never_kept(hub, tmp_path, size):
    hub.files["llm.pt"] = b"x" * size
    with pytest.raises(InputError, match=r"llm\.pt does not have the official SHA-256"):
        folders.model_folder(None, verify=False)
    assert not list(tmp_path.rglob("llm.pt*"))


def test_a_damaged_cache_is_mended(hub):
    (folders.model_folder(None) / "flow.pt").write_bytes(b"x")
    with pytest.raises(InputError, match=r"flow\.pt is missing or damaged.*--offline"):
        folders.model_folder(None, offline=True)
    assert_whole(folders.model_folder(None))
    assert hub.asked[len(CONTENT) :] == [("flow.pt", 0)]


def test_callers_share_one_download(hub):
    with ThreadPoolExecutor(3) as pool:
        for folder in pool.map(folders.model_folder, [None] * 3):
            assert_whole(folder)
    assert len(hub.asked) == len(CONTENT)


def test_nothing_is_asked_for_without_room_or_leave(hub, monkeypatch):
    with pytest.raises(InputError, match="unknown hub"):
        folders.model_folder(None, hub="other")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(InputError, match="is free: ROCREADY_HOME"):
        folders.model_folder(None)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(InputError, match="HF_HUB_OFFLINE forbids"):
        folders.model_folder(None)
    assert hub.asked == []


@pytest.mark.parametrize("name", CONTENT)
def test_a_changed_or_missing_file_is_named(given, name):
    assert folders.model_folder(given) == given
    (given / name).write_bytes(b"changed")
    with pytest.raises(InputError, match=f"{name} has the SHA-256.*--no-verify"):
        folders.model_folder(given)
    assert folders.model_folder(given, verify=False) == given
    (given / name).unlink()
    with pytest.raises(InputError, match=f"is missing {name}"):
        folders.model_folder(given, verify=False)


@pytest.mark.parametrize(
    "line", ["{0}  llm.pt\n", "\ufeff# Tuned\r\n\r\n{1} *.\\llm.pt\r\n", "SHA256 (./llm.pt) = {0}"]
)
def test_a_fine_tune_lists_what_it_changed(given, line):
    before = folders.analyser_of(given)
    (given / "llm.pt").write_bytes(b"tuned")
    (given / "SHA256SUMS").write_bytes(line.format(sha(b"tuned"), sha(b"tuned").upper()).encode())
    assert folders.analyser_of(folders.model_folder(given)) == before
    (given / "campplus.onnx").write_bytes(b"not listed")
    assert folders.analyser_of(given) != before
    with pytest.raises(InputError, match=r"campplus\.onnx has the SHA-256"):
        folders.model_folder(given)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"SHA256SUMS": "abc  llm.pt"}, "line 1: expected a SHA-256"),
        ({"SHA256SUMS": f"{'0' * 64}  llm.pt"}, "from the folder's SHA256SUMS"),
        ({"SHA256SUMS": f"{'0' * 64}  a\n{'1' * 64}  a"}, "line 2: a second"),
        ({"llm.pt": "version https://git-lfs.github.com/spec/v1\n"}, "git lfs pull`$"),
        ({"cosyvoice3.yaml": None, "cosyvoice2.yaml": ""}, "CosyVoice version 2"),
        ({"cosyvoice3.yaml": None, "cosyvoice.yaml": ""}, "CosyVoice version 1"),
        (dict.fromkeys(CONTENT), "not a CosyVoice 3 model folder"),
    ],
)
def test_unusable_folders(given, changes, cause):
    for name, text in changes.items():
        (given / name).unlink() if text is None else (given / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        folders.model_folder(given)


def test_a_large_file_is_hashed_again_only_after_a_change(tmp_path, monkeypatch):
    path, data, hashed = tmp_path / "llm.pt", bytes(checksums.REMEMBERED_FROM), []
    path.write_bytes(data)
    real, before = checksums.verify_weights, path.stat()
    monkeypatch.setattr(checksums, "verify_weights", lambda *given: hashed.append(real(*given)))
    for _ in range(3):
        checksums.verify(path, sha(data))
    assert hashed == [path]
    with path.open("r+b") as file:
        file.write(b"x")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(InputError, match="has the SHA-256"):
        checksums.verify(path, sha(data))
