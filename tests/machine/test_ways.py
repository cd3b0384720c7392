"""Two owners' whole ways, each step by the command that the one before named."""

import shlex
import zipfile
from pathlib import Path

import pytest

from rocready.machine import save_snapshot
from support import packs
from support.cli import rocready
from support.projects import snapshot

BUILT = ["gfx1030", "gfx1100", "gfx1101"]
LOG = (
    'level=WARN source={file}:138 msg="amdgpu is not supported (supported types:[gfx1030 gfx1100 gfx1101])" '
    'gpu_type=gfx1103 gpu=0\nlevel=INFO source=gpu.go:377 msg="no compatible GPUs were discovered"\n'
)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path / "rocready"))
    monkeypatch.chdir(tmp_path)


def step(*words):
    """What a command printed, and the words of the call that it names next."""
    text = rocready(*words).stdout
    last = text.splitlines()[-1]
    return text, shlex.split(last, comments=True)[2:] if last.startswith("Next: rocready ") else None


def test_a_780m_whose_ollama_on_windows_ignores_it(m):
    m.win("780m").ollama(BUILT)
    before = snapshot(Path(m.root))
    Path("log").write_text(LOG.format(file="amd_windows.go"))
    text, then = step("explain", "log", "--log-only")
    assert "one target only" not in text
    assert then == ["doctor"]

    text, then = step("explain", "log", "--snapshot", save_snapshot(m.snapshot(), "machine.json"))
    assert "OLLAMA_VULKAN=1 and OLLAMA_IGPU_ENABLE=1 for its server, among your account's" in text
    assert then == ["libs", "list"]

    _, then = step(*then, next(Path(m.root).glob("**/Ollama")), "--arch", "780M")
    with zipfile.ZipFile("pack.zip", "w") as archive:
        for name, content in packs.pack().items():
            archive.writestr(name, content)
    _, then = step(*(word.replace("ARCHIVE", "pack.zip") for word in then), "--dry-run")
    assert step(*then, "--yes")[1] == ["doctor"]
    assert m.diagnosis().ok

    _, then = step("undo", "--dry-run")
    step(*then, "--yes")
    assert snapshot(Path(m.root)) == before


def test_on_linux_each_command_says_how_to_switch_ollama_to_vulkan(m):
    m.linux("780m").rocblas("/usr/local/lib/ollama/rocm", BUILT)
    Path("log").write_text(LOG.format(file="amd_linux.go"))
    for call in (
        ("explain", "log"),
        ("doctor", "--root", m.root),
        ("libs", "list", m.root, "--arch", "780m"),
    ):
        text, then = step(*call)
        assert "OLLAMA_IGPU_ENABLE=1 for its server, with `sudo systemctl edit ollama`" in text
        assert then[0] == "doctor"

    m.write("/etc/systemd/system/ollama.service", "[Service]\n#Environment=OLLAMA_VULKAN=1")
    assert not m.env(OLLAMA_VULKAN="1").diagnosis().ok  # The service does not see a shell's variable.
    m.write("/etc/systemd/system/ollama.service.d/override.conf", '[Service]\nEnvironment="OLLAMA_VULKAN=1"')
    assert m.diagnosis().ok
    assert "`ollama ps`" in m.diagnosis().findings[0].fix


def test_a_6800_xt_from_a_missing_group_to_a_plan_for_speech(m):
    m.linux("6800xt").user(1000).write("/etc/group", "render:x:993:")
    _, then = step("doctor", "--root", m.root)
    assert then == ["doctor", "--fix", "--root", m.root]
    text, then = step("doctor", "--root", m.user(1000, 993).root)
    assert "--for speech" in text
    assert step(*then, "--for", "speech")[1] == ["setup", "--root", m.root, "--for", "speech", "--apply"]
    assert step(*step("gpus", "6800xt")[1], "--os", "windows")[1][-2:] == ["-o", "setup.ps1"]
