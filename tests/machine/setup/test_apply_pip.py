"""`--apply` and a generated script, with real venv and pip against the loopback index."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from support.cli import assert_refused, rocready, rocready_json
from support.mirror import wheel
from support.projects import write

ROCM = "2.13.0+rocm10.0.0"
PINNED = "--extra-index-url https://download.pytorch.org/whl/cu121\ntorch==2.3.1+cu121\ntorchaudio==2.3.1\n"


def installed(venv):
    names = (path.name.removesuffix(".dist-info") for path in Path(venv).glob("lib/*/*/*.dist-info"))
    return dict(name.split("-") for name in names if not name.startswith(("pip-", "setuptools-")))


def apply(*options, machine, mirror):
    """The made-up PyTorch sees no GPU, so doctor decides the status."""
    done = rocready(
        "setup", "--apply", "--yes", "--json", "--root", machine.root, "--mirror", mirror.url, *options
    )
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def carried_out(result):
    return [
        (step["summary"][:12], step["status"])
        for step in result["steps"]
        if "status" in step and not step.get("manual")
    ]


def test_a_project_from_failure_to_undo(ready, mirror):
    where = {"machine": ready("7900xtx"), "mirror": mirror}
    project = Path("my project's $HOME")
    project.mkdir()
    (project / "requirements.txt").write_text(f"{PINNED}nvidia-cublas-cu12\nonnxruntime-gpu\nflexible\n")
    venv = project / ".venv-rocm"

    mirror.broken.append("torchaudio")
    failed = apply("--project", project, **where)
    assert carried_out(failed) == [("Make a virtu", "applied"), ("Install PyTo", "failed")]
    assert "No matching distribution" in failed["findings"][-1]["message"]
    assert failed["doctor"] is None

    mirror.broken.clear()
    (venv / "notes.txt").write_text("mine")
    resumed = apply("--project", project, **where)
    assert carried_out(resumed) == [("Install PyTo", "applied"), ("Install the ", "applied")]
    wanted = {
        "torch": ROCM,
        "amd_torch_device_gfx1100": ROCM,
        "torchvision": "0.28.0+rocm10.0.0",
        "torchaudio": "2.11.0.2+rocm10.0.0",
        "onnxruntime_migraphx": "1.0",
        "flexible": "1.0",  # 2.0 would have brought the CUDA build.
    }
    assert installed(venv) == wanted
    assert any(f"PyTorch {ROCM} (ROCm build)" in line for line in resumed["doctor"]["software"])
    assert resumed["doctor"]["findings"][0] in resumed["findings"]

    mirror.asked.clear()
    again = apply("--project", project, **where)
    assert (carried_out(again), mirror.asked, again["entries"]) == ([], [], [])
    assert again["doctor"]["gpus"][0]["gfx"] == "gfx1100"

    (project / "requirements.txt").write_text("stubborn\n")
    conflict = apply("--project", project, **where)
    assert carried_out(conflict) == [("Install the ", "failed")]
    assert "insists on another PyTorch" in conflict["findings"][-1]["fix"]
    assert installed(venv) == wanted

    assert len(rocready_json("undo", "--list")["entries"]) == 1
    assert rocready("undo", "--yes").returncode == 0
    assert [path.name for path in venv.rglob("*")] == ["notes.txt"]


def test_a_killed_run_is_finished_by_the_next_and_undone_whole(ready, mirror):
    machine = ready("7900xtx")
    options = ["--for", "hip", "--venv", "deep/env"]
    command = [sys.executable, "-m", "rocready", "setup", "--apply", "--yes", "--root", machine.root]
    mirror.on_request = lambda path: os.killpg(child.pid, signal.SIGKILL)
    child = subprocess.Popen(
        [*command, "--mirror", mirror.url, *options], start_new_session=True, stderr=subprocess.DEVNULL
    )
    assert child.wait() == -signal.SIGKILL
    mirror.on_request = lambda path: None

    result = apply(*options, machine=machine, mirror=mirror)
    assert carried_out(result) == [("Install the ", "applied"), ("Unpack the h", "applied")]
    assert len(list(Path("deep/env").glob("lib/*/*/_rocm_sdk_devel/hip_runtime.h"))) == 1
    assert carried_out(apply(*options, machine=machine, mirror=mirror)) == []
    assert rocready("undo", "--yes").returncode == 0
    assert os.listdir() == []


def test_a_cuda_build_is_replaced_and_an_override_set_in_the_users_environment(ready, mirror, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    subprocess.run(["env/bin/pip", "install", "-q", "torch"], check=True, capture_output=True)
    activate = Path("env/bin/activate").read_bytes()
    machine = ready("6700xt")

    result = apply("--rocm", "6.4", "--venv", "env", machine=machine, mirror=mirror)
    assert result["steps"][0]["summary"] == "Replace PyTorch 2.3.1 with a build for gfx1030"
    assert "Install torch 2.3.1 again" in result["steps"][0]["irreversible"]
    assert installed("env")["torch"] == "2.9.1+rocm6.4"
    shell = subprocess.run(
        ["bash", "-c", ". env/bin/activate; echo $HSA_OVERRIDE_GFX_VERSION"], capture_output=True
    )
    assert shell.stdout == b"10.3.0\n"

    monkeypatch.setenv("VIRTUAL_ENV", os.path.abspath("env"))
    assert all(
        step.get("manual")
        for step in rocready_json("setup", "--root", machine.root, "--rocm", "6.4")["steps"]
    )
    assert rocready("undo", "--yes").returncode == 0
    assert Path("env/bin/activate").read_bytes() == activate
    assert installed("env")["torch"] == "2.9.1+rocm6.4"


def test_the_shell_script_installs_the_same_and_can_run_twice(ready, mirror):
    Path("requirements.txt").write_text(f"{PINNED}flexible; python_version > '3'\n")
    venv = "it's $(touch injected) `touch injected`"
    options = ["--root", ready("7900xtx").root, "--mirror", mirror.url, "--project", ".", "--venv", venv]
    assert rocready("setup", *options, "-o", "setup.sh").returncode == 0
    assert "sudo" not in Path("setup.sh").read_text()
    for _ in range(2):
        done = subprocess.run(["./setup.sh"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert (installed(venv)["torch"], installed(venv)["flexible"]) == (ROCM, "1.0")
    assert sorted(os.listdir()) == sorted([venv, "requirements.txt", "setup.sh"])


def test_nothing_happens_without_confirmation_or_beside_another_run(ready, mirror):
    options = ["setup", "--apply", "--root", ready("7900xtx").root, "--mirror", mirror.url]
    unconfirmed = rocready(*options)
    assert_refused(unconfirmed, "--yes")
    assert "Install PyTorch for gfx1100" in unconfirmed.stderr
    lock = Path(os.environ["ROCREADY_HOME"], "state/setup.lock")
    lock.parent.mkdir(parents=True)
    with FileLock(lock):
        assert_refused(rocready(*options, "--yes"), "is running")
    assert (os.listdir(), mirror.asked) == ([], [])


def test_speech_gets_this_rocready_beside_pytorch(ready, mirror, tmp_path):
    wheel(tmp_path, "rocready", "0.1.0", ["flexible; extra == 'speech'"], ["speech"])
    (source,) = tmp_path.glob("**/rocready-*.whl")
    origin = json.dumps({"url": source.as_uri()})
    write(
        tmp_path / "site/rocready-0.1.0.dist-info", {"METADATA": "Name: rocready", "direct_url.json": origin}
    )
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *sys.path])}
    options = ("--for", "cosyvoice", "--root", ready("6800xt").root, "--mirror", mirror.url)

    result = json.loads(rocready("setup", "--apply", "--yes", "--json", *options, env=env).stdout)
    assert carried_out(result)[-1] == ("Install rocr", "applied")
    assert installed(".venv-rocm").items() >= {"rocready": "0.1.0", "flexible": "1.0", "torch": ROCM}.items()
    assert rocready_json("setup", *options, env=env)["done"][-1].startswith("Install rocready[speech]")

    elsewhere = rocready_json("setup", "--for", "speech", "--gpu", "6800xt", "--os", "fedora", env=env)
    assert "setup-own-source" in [each["id"] for each in elsewhere["findings"]]
    assert "rocready[" not in json.dumps(elsewhere["steps"])
