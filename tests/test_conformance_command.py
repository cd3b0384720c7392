"""`rocready conformance` says truly what ran, on what, and nothing about its user."""

import dataclasses
import getpass
import json
import platform

import pytest

from rocready.catalog import local_gpus, target
from rocready.conformance import devices, list_programs, run_conformance
from rocready.emulator import run_environment
from rocready.errors import InputError
from rocready.machine.privacy import anonymous_text
from rocready.report import Progress
from rocready.verify.running import gpu_environment
from support.cli import assert_refused, rocready
from support.projects import CONFORMANCE, write

SQUARE = """
    #include <cstdio>
    __global__ void square(int *p) { p[%d] *= *p; }
    int main() {
      int value = 7, *p;
      cudaMalloc(&p, 4);
      cudaMemcpy(p, &value, 4, cudaMemcpyHostToDevice);
      square<<<1, 1>>>(p);
      cudaMemcpy(&value, p, 4, cudaMemcpyDeviceToHost);
      printf("%%d\\n", value);
    }
"""


def test_each_outcome_is_told_apart_and_saved(tmp_path, toolchain):
    secret = tmp_path / "secret client"
    files = {
        "a-wrong.cu": SQUARE % 0,
        "a-wrong.expected": "48\n",
        "b-faulty.cu": SQUARE % 100,
        "c-broken.cu": '#include "../private/header.h"\n',
        "d-lacking.cu": "#include <hipnothing/hipnothing.h>\n",
        "private/header.h": "",
    } | {f"{name}.expected": "49\n" for name in ("b-faulty", "c-broken", "d-lacking")}
    write(secret / "programs", files)
    write(secret, {"private/header.h": "#error not for AMD\n"})
    done = rocready("conformance", "--emulate", "--arch", "gfx1100", "--from", "programs", cwd=secret)
    text = (secret / "rocready-conformance.json").read_text()
    report = json.loads(text)

    assert done.returncode == 1, done.stderr
    assert (
        "gfx1100 on the emulator: 0 of 4 matched, 1 differed, 1 failed, 1 not-built, 1 skipped" in done.stdout
    )
    assert (report["format"], report["complete"]) == (1, True)
    assert [(each["ran_on"], each["wavefront"]) for each in report["devices"]] == [("emulator", 32)]
    wrong, faulty, broken, _ = (each["detail"] for each in report["results"])
    assert wrong.split()[-4:] == ["expected:", "48", "gfx1100:", "49"]
    assert "(emulator)" in faulty
    assert "not for AMD" in broken
    assert not [word for word in ("secret", "client", tmp_path.name, str(toolchain.root)) if word in text]


def test_a_run_that_is_cut_short_leaves_its_report(tmp_path):
    class Interrupted(Progress):
        def step(self, task, done, total):
            if task == "Programs":
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        names = ["report-mask32", "report-trap"]
        run_conformance(names, emulate=True, output=tmp_path / "report", progress=Interrupted())
    report = json.loads((tmp_path / "report").read_text())
    assert report["complete"] is False
    assert [(each["program"], each["arch"], each["outcome"]) for each in report["results"]] == [
        ("report-mask32", each["arch"], "matched") for each in report["devices"]
    ]


@pytest.fixture
def card(tmp_path, monkeypatch, toolchain):
    """The driver's files for one gfx1100, and a toolchain that passes for an installed ROCm."""
    write(tmp_path, {"sys/class/kfd/kfd/topology/nodes/1/properties": "gfx_target_version 110000\n"})
    write(tmp_path, {"dev/kfd": ""})
    for function in (local_gpus, gpu_environment):
        monkeypatch.setattr(function, "__defaults__", (tmp_path,))
    installed = dataclasses.replace(toolchain, origin="distribution")
    monkeypatch.setattr(devices, "ensure_toolchain", lambda **_: installed)
    return installed


def test_the_emulator_does_not_pass_for_a_card(card, toolchain, monkeypatch):
    for name, value in run_environment(toolchain, target("gfx1100")).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match="load the emulator in place of ROCm"):
        run_conformance(["report-trap"])


def test_a_card_that_runs_no_kernel_is_not_replaced_by_the_emulator(card, toolchain):
    if not toolchain.link_only:
        pytest.skip("this machine's ROCm may really run it")
    with pytest.raises(InputError, match=r"simplest kernel does not run, on gfx1100 \(GPU\)"):
        run_conformance(["report-trap"])


def test_what_a_card_lacks_is_named(card, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="has gfx1100 and no gfx942"):
        run_conformance(archs="MI300X")
    (tmp_path / "dev/kfd").unlink()
    with pytest.raises(InputError, match="may not open /dev/kfd"):
        run_conformance()
    monkeypatch.setattr(devices, "ensure_toolchain", lambda **_: dataclasses.replace(card, origin="debian"))
    with pytest.raises(InputError, match="setup --for hip"):
        run_conformance()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nothing", "--list"),
        ("--from .", "NAME.expected"),
        ("-o .", "name of a file"),
        ("--timeout 0", "timeout"),
    ]
    + [("warp", "--emulate")] * (not local_gpus()),
)
def test_bad_input(tmp_path, arguments, cause):
    assert_refused(rocready("conformance", *arguments.split(), cwd=tmp_path), cause)
    assert not list(tmp_path.iterdir())


def test_every_program_is_listed_and_can_be_chosen():
    names = [each.name for each in list_programs().programs]
    assert len(names) == len([*CONFORMANCE.glob("*.cu"), *CONFORMANCE.glob("projects/*")])
    chosen = list_programs(["cg", "report-trap.cu", "*-heat"]).programs
    assert [each.name for each in chosen] == [
        *(name for name in names if name.startswith("cg-")),
        "report-trap",
        "project-make-heat",
    ]


@pytest.mark.parametrize(
    ("printed", "sent"),
    [
        ("/home/ada/thesis/a.cu:3: error", "a.cu:3: error"),
        ("-I/data/client/x -L/srv/client/lib", "-Ix -Llib"),
        ("cannot read /opt/rocm/lib/rocblas/T.dat, 3/4/5", "cannot read /opt/rocm/lib/rocblas/T.dat, 3/4/5"),
        ("/mnt/c/Users/Ada L/a.h", "a.h"),
        ("ada on lab7: GPU-0123456789abcdef", "<name> on <name>: GPU-<id>"),
    ],
)
def test_names_and_folders_are_taken_out(monkeypatch, printed, sent):
    monkeypatch.setattr(getpass, "getuser", lambda: "ada")
    monkeypatch.setattr(platform, "node", lambda: "lab7.example")
    assert anonymous_text(printed) == sent
