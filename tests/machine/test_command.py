"""`rocready doctor` as a user calls it, with its snapshots."""

import getpass
import json
import platform
import re
from pathlib import Path

import pytest
from machine.machines import Machine, pci

from rocready.errors import InputError
from rocready.machine import (
    compare,
    diagnose,
    list_checks,
    load_snapshot,
    load_snapshots,
    save_snapshot,
    snapshot_text,
    storage,
    take_snapshot,
)
from support.cli import assert_refused, rocready, rocready_json

FORMAT_1 = Path(__file__).with_name("snapshot-format-1.json")


def test_a_healthy_machine_gets_a_few_lines(m):
    done = rocready("doctor", "--root", m.linux("mi300x", "mi300x").root)
    assert (done.returncode, done.stderr) == (0, "")
    assert "2 x Instinct MI300X (gfx942)" in done.stdout
    assert len(done.stdout.splitlines()) <= 5


def test_no_gpu_gets_one_sentence(m):
    done = rocready("doctor", "--root", m.ubuntu().nvidia().root)
    assert done.stdout == "error: No AMD GPU was found in this machine, only NVIDIA graphics. [no-gpu]\n"
    assert done.returncode == 1


def test_this_machine():
    done = rocready("doctor", "--json", "--no-torch")
    result = json.loads(done.stdout)
    assert done.returncode == any(finding["severity"] == "error" for finding in result["findings"])
    assert "not understood" not in str(result["unchecked"])


def test_json(m):
    result = rocready_json("doctor", "--root", m.linux("780m").user(1001).root, status=1)
    assert (result["schema"], result["gpus"][0]["name"], result["gpus"][0]["gfx"]) == (
        1,
        "Radeon 780M",
        "gfx1103",
    )
    assert result["findings"][0]["id"] == "group-missing"
    words = ["usermod", "-a", "-G", "render,video", "$USER"]
    assert result["problems"][0]["fix"]["actions"] == [{"kind": "command", "words": words, "root": True}]
    assert result["problems"][0]["fix"]["safe"]


def test_a_gpu_of_unknown_target_still_has_the_key(m):
    m.linux("pitcairn")
    assert rocready_json("doctor", "--root", m.root, status=1)["gpus"][0]["gfx"] is None


def test_the_variables_of_a_tree(m, monkeypatch):
    m.linux("mi210").write("/etc/environment", 'HIP_LAUNCH_BLOCKING="1"')
    monkeypatch.setenv("HSA_OVERRIDE_GFX_VERSION", "10.3.0")
    monkeypatch.setenv("ROCM_PATH", "/only/here")
    expected = {"HIP_LAUNCH_BLOCKING": "1", "HSA_OVERRIDE_GFX_VERSION": "10.3.0"}
    assert take_snapshot(m.root).environment == expected
    m.write("/proc/self/environ", b"HSA_XNACK=1\0")
    assert take_snapshot(m.root).environment == {"HSA_XNACK": "1"}


def test_every_check_is_listed():
    lines = rocready("doctor", "--list-checks").stdout.splitlines()
    assert [line.split()[0] for line in lines] == [check.id for check in list_checks().checks]


def test_the_manual_names_only_real_checks():
    manual = (Path(__file__).parents[2] / "docs/doctor.md").read_text()
    named = set(re.findall(r"`([a-z0-9]+(?:-[a-z0-9]+)+)`", manual)) - {"could-not-check", "node-differs"}
    assert named - {"rocm-smi", "amd-smi"} <= {check.id for check in list_checks().checks}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--root", "missing"], "is not a folder"),
        (["--python", "missing"], "no such interpreter"),
        (["--python", "notes.txt"], "is not a program"),
        (["--timeout", "nan"], "--timeout must be"),
        (["--snapshot", "missing"], "cannot read"),
        (["--snapshot", "notes.txt"], "is not a snapshot"),
        (["--snapshot", FORMAT_1, "--root", "."], "leave out"),
        (["--root", ".", "--save-snapshot", "notes.txt"], "exists and is not a snapshot"),
        (["--root", ".", "--save-snapshot", "missing/s.json"], "cannot write"),
    ],
)
def test_bad_calls(tmp_path, arguments, cause):
    (tmp_path / "notes.txt").write_text("mine")
    assert_refused(rocready("doctor", *arguments, cwd=tmp_path), cause)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_saved_snapshot_gives_the_same_answer(m, tmp_path):
    m.linux("6700xt").remove("/dev/kfd")
    for _ in range(2):
        first = rocready_json("doctor", "--root", m.root, "--save-snapshot", tmp_path / "s.json", status=1)
    assert rocready_json("doctor", "--snapshot", tmp_path / "s.json", status=1) == first


def test_format_1_still_opens():
    result = diagnose(load_snapshot(FORMAT_1))
    assert ([gpu.gfx for gpu in result.gpus], result.problems[0].check) == (
        ["gfx1103"],
        "torch-target-missing",
    )


def test_a_snapshot_holds_no_personal_details(m, tmp_path, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "ada")
    monkeypatch.setattr(platform, "node", lambda: "lab-7.example.org")
    m.linux("7900xtx").rocm().torch().blind().holder(4242, "T", 1).raises(
        "OSError: lab-7 lacks /scratch/ada/x"
    )
    m.env(ROCR_VISIBLE_DEVICES="GPU-a8673551b40c6374", HF_TOKEN="hunter2", PYTORCH_API_KEY="hunter2")
    m.env(MIOPEN_USER_DB_PATH="/home/ada/.miopen").write("/home/ada/.bashrc", "export ROCR_VISIBLE_DEVICES=0")
    m.write("/etc/apt/sources.list", "deb https://ada:hunter2@repo.radeon.com/rocm/apt/6.4 noble main")
    m.log("amdgpu: page fault (src_id:0, for process my thesis pid 1)")
    windows = Machine(tmp_path / "windows").win("780m").ollama(["gfx1100"])
    text = snapshot_text(m.snapshot()) + snapshot_text(windows.snapshot())
    private = r"\b[Aa]da\b|lab-7|hunter2|secret-project|thesis|a8673551|1234-abcd|598046273873802902"
    assert re.findall(private, text) == []
    assert "~/AppData/Local/Programs/Ollama" in text


def test_a_user_named_like_the_system_keeps_the_facts(m, tmp_path, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "rocm")
    monkeypatch.setattr(platform, "node", lambda: "ubuntu")
    saved = load_snapshot(save_snapshot(m.linux("7900xtx").rocm().torch().snapshot(), tmp_path))
    assert (saved.label, saved.system.distro, saved.python.torch.build) == ("ubuntu", "ubuntu", "rocm")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer rocready"),
        (lambda text: text.replace('"gfx": "gfx1103"', '"gfx": "; rm"'), "not a valid snapshot"),
        (lambda text: '{"format": ' + "[" * 100_000, "cut off"),
        (lambda text: '{"format": 1}', "not a snapshot"),
        (lambda text: "", "empty, and so not a snapshot"),
        (lambda text: text.replace('"format": 1', '"format": "1"'), "its format is '1', not 1"),
        (lambda text: " " * (1 << 20) + text, "larger than the limit of 1 MiB"),
    ],
)
def test_damaged_snapshots(tmp_path, monkeypatch, change, cause):
    monkeypatch.setattr(storage, "MOST_BYTES", 1 << 20)
    (tmp_path / "s.json").write_text(change(FORMAT_1.read_text()))
    with pytest.raises(InputError, match=cause):
        load_snapshot(tmp_path / "s.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_as_windows_saves_it_from_a_bug_report(tmp_path, encoding):
    text = f"Snapshot: see below\n```json\n{FORMAT_1.read_text()}```\n".replace("\n", "\r\n")
    (tmp_path / FORMAT_1.name).write_bytes(text.encode(encoding))
    assert load_snapshot(tmp_path / FORMAT_1.name) == load_snapshot(FORMAT_1)


@pytest.fixture
def cluster(tmp_path):
    nodes = {
        f"gpu{n}": Machine(tmp_path / f"tree{n}").linux("mi300x", "mi300x").rocm() for n in (1, 2, 3, 10)
    }
    nodes["gpu3"].ubuntu("6.8.0-1-generic").env(HSA_XNACK="1")
    nodes["gpu10"].remove("/sys/class/kfd/kfd/topology/nodes/2").remove(f"{pci(1)}/driver")
    return {name: snapshot_text(node.snapshot(), one_line=True) for name, node in nodes.items()}


def test_the_nodes_that_differ(cluster, tmp_path):
    for name, text in cluster.items():
        (tmp_path / f"{name}.json").write_text(text)
    result = rocready_json("doctor", "--snapshot", *sorted(tmp_path.glob("*.json")), status=1)
    assert result["outliers"] == ["gpu10", "gpu3"]
    assert {each["fact"]: each["values"] for each in result["differences"]} == {
        "GPUs": {"Instinct MI300X (gfx942)": ["gpu10"]},
        "kernel": {"6.8.0-1-generic": ["gpu3"]},
        "HSA_XNACK": {"1": ["gpu3"]},
    }
    text = rocready("doctor", "--snapshot", tmp_path).stdout
    assert "On gpu10: The driver is loaded, but did not start a GPU" in text
    assert text.endswith("4 nodes: 2 unlike the rest, 1 with an error.\n")


def test_lines_from_pdsh_mixed_and_in_pieces(cluster, tmp_path):
    lines = [
        f"{name}: {text[at : at + 500].rstrip(chr(10))}"
        for at in range(0, 9000, 500)
        for name, text in cluster.items()
        if text[at:].strip()
    ]
    lines += [
        "gpu7: ssh: connect to host gpu7 port 22: No route to host",
        "pdsh@head: gpu7: ssh exited with exit code 255",
    ]
    (tmp_path / "all").write_text("\n".join(lines))
    result = compare(load_snapshots(tmp_path / "all"))
    assert sorted(result.nodes) == ["gpu1", "gpu10", "gpu2", "gpu3", "gpu7"]
    assert sorted(result.outliers) == ["gpu10", "gpu3"]
    assert any(
        f.message.startswith("On gpu7: Could not check") and "No route" in f.message for f in result.findings
    )


def test_lines_from_srun_without_labels(cluster, tmp_path):
    (tmp_path / "all").write_text("srun: job 7 queued\n" + "".join(cluster.values()))
    assert compare(load_snapshots(tmp_path / "all")).outliers == ["all#3", "all#4"]


def test_two_nodes_have_no_majority(cluster, tmp_path):
    (tmp_path / "all").write_text(f"0: {cluster['gpu1']}1: {cluster['gpu3']}")
    result = compare(load_snapshots(tmp_path / "all"))
    assert result.outliers == []
    assert "kernel: 6.18.6-generic on 0; 6.8.0-1-generic on 1" in result.findings[-1].message


def test_a_dash_prints_the_snapshot_alone(m):
    done = rocready("doctor", "--root", m.linux("7900xtx").user(1001).root, "--save-snapshot", "-")
    assert (done.returncode, done.stdout.count("\n"), json.loads(done.stdout)["format"]) == (0, 1, 1)
