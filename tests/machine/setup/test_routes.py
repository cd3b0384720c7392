"""Which route a GPU gets on a system, and what is said where there is none."""

import shlex

import pytest

from rocready import catalog
from rocready.errors import InputError
from rocready.machine.setup import Request, plan
from rocready.machine.systems.places import known_names, place_named
from support.cli import assert_refused, rocready, rocready_json


def planned(gpu, system, **options):
    return plan(Request(gpu=gpu, os=system, **options)).result


def text(result):
    return "\n".join(step.command or step.summary for step in result.steps)


@pytest.mark.parametrize("system", known_names())
def test_every_gpu_gets_a_plan_or_a_reasoned_refusal(system):
    kind = place_named(system).system
    for gpu in (*(card.name for card in catalog.cards()), *(each.gfx for each in catalog.targets())):
        result, targets = planned(gpu, system), [each.gfx for each in catalog.resolve_archs([gpu])]
        assert result.ok == bool(result.steps)
        if not result.ok:
            assert any(gfx in result.findings[0].message for gfx in targets)
            assert result.alternatives or "gfx1250" in targets
            assert (
                kind == "wsl2"
                or "Instinct" in gpu
                or not all(catalog.best_torch_build(t, kind) for t in targets)
            )
        elif result.remedy == "native":
            assert result.targets == targets
            assert "HSA_OVERRIDE" not in text(result)
            assert len(targets) > 1 or catalog.best_torch_build(targets[0], kind).index in text(result)
        else:
            assert not catalog.best_torch_build(targets[0], kind)
            assert catalog.safe_override(targets[0]).value in text(result)


@pytest.mark.parametrize(
    ("gpu", "system", "options", "remedy", "has", "lacks"),
    [
        ("7900 xtx", "ubuntu-24.04", {}, "native", "torch[device-gfx1100]==2.13.0+rocm10.0.0", "apt-key"),
        ("7900 xtx", "ubuntu-22.04", {}, "native", "amdgpu/31.50/ubuntu jammy", "amdrocm"),
        ("7900 xtx", "debian-13", {}, "native", "usermod -a -G render,video", "amdgpu-dkms"),
        ("780M", "ubuntu-24.04", {}, "native", "linux-oem-24.04c", "amdgpu-dkms"),
        ("780M", "windows", {}, "native", "torch[device-gfx1103]", "libs install"),
        ("6700 xt", "arch", {}, "native", "nightly.repo.amd.com", "HSA_OVERRIDE"),
        ("6700 xt", "fedora", {"rocm": "ROCm 6.4.1"}, "override", "GFX_VERSION=10.3.0", "amdgpu-dkms"),
        ("6700 xt", "ubuntu", {"packages": True}, "override", "amdrocm10.0-gfx1030", "gfx1031"),
        ("gfx90c", "ubuntu", {}, "override", "GFX_VERSION=9.0.0", "linux-oem"),
        ("gfx90c", "windows", {"goal": "hip"}, "pack", "libs install", "HSA_OVERRIDE"),
        ("780M", "windows", {"goal": "hip", "rocm": "6.4"}, "pack", "for hip sdk 6.4.2.7z", "pip"),
        ("7900 xtx", "windows", {"goal": "hip", "rocm": "6.4"}, "native", "HIP SDK 6.4.2", "libs install"),
        ("7900 xtx", "wsl2", {}, "native", "rocdxg-roct_1.2.2_amd64.deb", "amdgpu-dkms"),
        ("7900 xtx", "wsl2", {"rocm": "7.2"}, "native", "HSA_ENABLE_DXG_DETECTION=1", "usermod"),
        ("7900 xtx", "wsl2", {"rocm": "10"}, "native", "rocm10.0.0", "HSA_ENABLE"),
        ("7900 xtx", "ubuntu", {"rocm": "6.2.4"}, "native", "whl/rocm6.2.4 ", "device-"),
        ("mi300x", "sles", {"goal": "hip", "packages": True}, "native", "sles15/x86_64", "pip"),
        ("mi300x", "rocky-9", {"packages": True}, "native", "crb enable", "codeready"),
        ("mi300x", "rhel-9.6", {"goal": "hip", "rocm": "7.0.1"}, "native", "rocm/el9/7.0.1/main", "amdrocm"),
        ("mi210", "jammy", {"goal": "hip", "rocm": "6.2.0"}, "native", "rocm/apt/6.2 jammy", "31.50"),
        (
            "mi300x",
            "ubuntu",
            {"goal": "hip"},
            "native",
            "rocm[libraries,devel,device-gfx942]==10.0.0",
            "torch",
        ),
        ("7900 xtx", "arch", {"packages": True}, "native", "python-pytorch-rocm", "pip"),
        ("7900 xtx, 9070", "ubuntu", {}, "native", "torch[device-gfx1100,device-gfx1201]", "HSA_OVERRIDE"),
        ("6700 xt, 6800", "ubuntu", {"rocm": "6.4"}, "override", "GFX_VERSION=10.3.0", "VISIBLE"),
        (
            "mi300x",
            "container",
            {},
            "native",
            "--device=/dev/kfd --device=/dev/dri --group-add",
            "privileged",
        ),
        ("mi300x", "podman", {}, "native", "--group-add keep-groups", "docker "),
        ("9070", "wsl2-container", {}, "native", "/dev/dxg -v /usr/lib/wsl/lib/libdxcore.so:", "/dev/kfd"),
    ],
)
def test_routes(gpu, system, options, remedy, has, lacks):
    result = planned(gpu, system, **options)
    assert result.remedy == remedy, result.findings
    assert has in text(result)
    assert lacks not in text(result)


@pytest.mark.parametrize(
    ("gpu", "system", "options", "reason", "first"),
    [
        ("6800 xt", "wsl2", {"rocm": "5.7"}, "not on AMD's list for WSL2", "Native Linux"),
        ("780M", "ubuntu", {"rocm": "6.4"}, "11.0.0 is risky", "The default route"),
        ("5700 xt", "ubuntu", {"rocm": "6.4"}, "10.3.0 is unsafe", "The default route"),
        ("mi300x", "windows", {}, "no Windows driver", "Native Linux"),
        ("rx 580", "windows", {}, "does not read an override", "DirectML"),
        ("9070", "macOS", {}, "macOS", "Native Linux"),
        ("9070", "WSL 1", {}, "WSL 1", "Native Linux"),
        ("9070", "wsl2-debian-12", {}, "only Ubuntu", "Ubuntu under WSL2"),
        ("9070", "wsl2", {"rocm": "6.4"}, "librocdxg", "The default route"),
        ("9070", "ubuntu-20.04", {}, "older than", "A container"),
        ("9070", "centos-7", {}, "older than", "A container"),
        ("9070", "windows", {"rocm": "6.4"}, "no PyTorch wheels", "The default route"),
        ("7900 xt", "ubuntu-26.04", {"rocm": "6.2"}, "Python 3.14", "The default route"),
        ("7900 xt", "ubuntu-24.04", {"rocm": "6.0", "goal": "hip"}, "no packages", "The default route"),
        ("6700 xt, 7900 xt", "ubuntu", {"rocm": "6.4"}, "all of", "The default route"),
    ],
)
def test_refusals_offer_alternatives_that_have_a_plan(gpu, system, options, reason, first):
    result = planned(gpu, system, **options)
    assert (result.steps, result.ok, result.alternatives[0].name) == ([], False, first)
    assert reason in result.findings[0].message
    for words in (shlex.split(each.command or "") for each in result.alternatives):
        if words[:2] == ["rocready", "setup"]:
            given = dict(zip(words[2::2], words[3::2], strict=True))
            more = {"goal": given.get("--for", "torch"), "rocm": given.get("--rocm")}
            assert planned(given["--gpu"], given["--os"], **more).steps


def test_the_json_contract():
    steps = rocready_json("setup", "--gpu", "RX 7900 XTX", "--os", "ubuntu-24.04")["steps"]
    assert all(step["summary"] for step in steps)
    assert all(("sudo " in step.get("command", "")) == step.get("sudo", False) for step in steps)
    assert all(step.get("irreversible") for step in steps if "apt-get install" in step.get("command", ""))
    assert not any(step.get("sudo") for step in steps if "pip" in step.get("command", ""))
    refused = rocready_json("setup", "--gpu", "RX 6800 XT", "--os", "wsl2", status=1)
    assert (refused["steps"], refused["findings"][0]["severity"]) == ([], "error")
    assert [each["name"] for each in refused["alternatives"]][:3] == [
        "Native Linux",
        "Native Windows",
        "DirectML",
    ]
    script = rocready("setup", "--gpu", "RX 6800 XT", "--os", "wsl2", "--script", "shell")
    assert (script.returncode, script.stdout) == (1, "")


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        (
            "ubuntu-24.04",
            ["Ubuntu 24.04.2 LTS", "ubuntu2404", "noble", " UBUNTU ", "ubuntu:24.04", "ubuntu24"],
        ),
        ("debian-12", ["Debian GNU/Linux 12 (bookworm)", "debian12"]),
        ("rhel-9.6", ["Red Hat Enterprise Linux 9.6", "el9.6"]),
        ("rocky-9.8", ["Rocky Linux 9"]),
        ("sles-15.7", ["SLES 15 SP7", "sles15sp7", "SUSE Linux Enterprise Server 15"]),
        ("arch", ["Arch Linux", "archlinux"]),
        ("windows-11", ["Windows", "win11", "Windows 11 Pro 25H2"]),
        ("wsl2-ubuntu-24.04", ["wsl2", "WSL", "WSL 2", "Windows 11 WSL2"]),
        ("wsl2-ubuntu-22.04", ["Ubuntu 22.04 on WSL2", "wsl2-ubuntu-22.04"]),
        ("docker-ubuntu-24.04", ["container", "Docker"]),
    ],
)
def test_names_of_systems(name, spellings):
    assert {place_named(each).name for each in (name, *spellings)} == {name}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"os": "ubunut-24.04"}, "did you mean ubuntu-24.04"),
        ({"os": "ubuntu fedora"}, "unknown system"),
        ({"os": "ubuntu 22.04 24.04"}, "unknown system"),
        ({"os": " "}, "--os takes"),
        ({"gpu": "RTX 4090"}, "NVIDIA"),
        ({"gpu": ","}, "no GPU given"),
        ({"rocm": "8.1"}, "there is no ROCm 8.1"),
        ({"rocm": "6.4; ls"}, "--rocm takes"),
        ({"goal": "jax"}, "torch, hip"),
        ({"venv": "a\nb"}, "line break"),
        ({"venv": "x" * 3000}, "characters"),
        ({"mirror": "file:///etc"}, "http"),
        ({"index_url": "https://a/ b"}, "http"),
        ({"project": "absent"}, "does not exist"),
        ({"root": "absent"}, "not a folder"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(InputError, match=cause):
        plan(Request(**{"gpu": "gfx1100", "os": "ubuntu"} | options))


def test_bad_calls(m):
    for options, cause in {
        ("--os", "windows", "--script", "shell"): "need --script powershell",
        ("--os", "windows", "--apply", "--root", m.linux("7900xtx").root): "this machine is ubuntu-24.04",
        ("--apply", "-o", "a.sh"): "either",
    }.items():
        assert_refused(rocready("setup", "--gpu", "gfx1100", *options), cause)
