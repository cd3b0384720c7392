import json
import stat

import pytest
from typer.testing import CliRunner

from rocready import journal
from rocready.cli import app
from rocready.errors import InputError
from rocready.port.hipify import hipify
from rocready.port.project import MAX_FILE_BYTES
from support.cli import assert_refused, rocready

CUDA, HIP = "void f() { cudaFree(0); }\n", "void f() { hipFree(0); }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path / "home"))
    work = tmp_path / "work"
    (work / "third party").mkdir(parents=True)
    monkeypatch.chdir(work)
    for name in ("a.cpp", "third party/b.cpp"):
        (work / name).write_text(CUDA)
    return work


def call(*args):
    return CliRunner().invoke(app, ["hipify", *args], catch_exceptions=False)


def test_source_goes_to_stdout_and_findings_to_stderr(folder):
    (folder / "w.cpp").write_bytes(b"// caf\xe9\nint x = __any_sync(0xffffffff, 1);\n")
    done = rocready("hipify", "a.cpp", "w.cpp")
    assert (done.returncode, done.stdout) == (0, HIP + "// caf\udce9\nint x = __any_sync(0xffffffff, 1);\n")
    assert "w.cpp:2: warning" in done.stderr and "[warp-mask]" in done.stderr


@pytest.mark.parametrize("flag", [["-o", "-x"], ["-o=-x"], ["--o=-x"], ["--o", "-x"], ["--output", "-x"]])
def test_output_spellings(folder, flag):
    assert call("a.cpp", *flag).stdout == ""
    assert (folder / "-x").read_text() == HIP


@pytest.mark.parametrize("flag", ["-inplace", "--inplace", "-INPLACE", "-inp"])
def test_in_place_spellings(folder, flag):
    assert call(flag, "-experimental", "-cuda-kernel-execution-syntax", "a.cpp").stdout == ""
    assert ((folder / "a.cpp").read_text(), (folder / "a.cpp.prehip").read_text()) == (HIP, CUDA)


def test_a_second_run_keeps_later_edits_and_the_first_backup(folder):
    file, backup = folder / "a.cpp", folder / "a.cpp.prehip"
    file.chmod(0o600)
    hipify([file], in_place=True)
    file.write_text(HIP + "cudaError_t later;\n")
    hipify([file, backup], in_place=True)
    assert (file.read_text(), backup.read_text()) == (HIP + "hipError_t later;\n", CUDA)
    assert {stat.S_IMODE(each.stat().st_mode) for each in (file, backup)} == {0o600}
    hipify([file], in_place=True)
    assert len(journal.entries()) == 2


@pytest.mark.parametrize("flags", [["-inplace"], ["-o", "a.cpp"]])
def test_undo_restores_the_file(folder, flags):
    call(*flags, "a.cpp")
    assert (folder / "a.cpp").read_text() == HIP
    assert CliRunner().invoke(app, ["undo", "--yes"]).exit_code == 0
    assert [(path.name, path.read_text()) for path in folder.glob("a.*")] == [("a.cpp", CUDA)]


def test_examine_only_counts(folder):
    done = call("-examine", "-inplace", "a.cpp", "third party/b.cpp")
    assert (done.stdout, (folder / "a.cpp").read_text()) == ("", CUDA)
    assert "file 'GLOBAL' statistics:\n  CONVERTED refs count: 2\n" in done.stderr
    assert "  cudaFree => hipFree: 2\n" in done.stderr


@pytest.mark.parametrize("flag", ["-exclude-dirs=x,third party", "--exclude-files=./third party/b.cpp"])
def test_exclusions(flag):
    assert call(flag, "a.cpp", "third party/b.cpp", "third party").stdout == HIP


def test_an_unsupported_name_fails_unless_it_is_waved_through(folder):
    (folder / "u.cpp").write_text("nvmlInit();\n")
    done = call("--json", "u.cpp")
    assert (done.exit_code, json.loads(done.stdout)["findings"][0]["id"]) == (1, "unsupported-name")
    for flag in ("-quiet-warnings", "-whitelist=a,nvmlInit"):
        done = call(flag, "u.cpp")
        assert (done.exit_code, done.stdout, done.stderr.partition("Next: ")[0]) == (0, "nvmlInit();\n", "")


def test_refusals_change_nothing(folder):
    (folder / "binary.cu").write_bytes(b"\0\1")
    with (folder / "huge.cu").open("wb") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    for paths, options, cause in [
        (["a.cpp", "gone.cu"], {"in_place": True}, "gone.cu"),
        (["a.cpp", "huge.cu"], {"in_place": True}, "16 MiB"),
        (["binary.cu"], {}, "not a text file"),
        (["third party"], {}, "takes files"),
        (["a.cpp", "third party/b.cpp"], {"output": "x"}, "one file"),
        (["a.cpp"], {"output": "x", "in_place": True}, "either"),
        (["a.cpp"], {"output": "no/x"}, "cannot write"),
    ]:
        with pytest.raises(InputError, match=cause):
            hipify(paths, **options)
    assert [(path.name, path.read_text()) for path in folder.glob("[ax]*")] == [("a.cpp", CUDA)]
    assert_refused(rocready("hipify", "-nonsense", "a.cpp"), "nonsense")


def test_quiet_leaves_stderr_empty():
    assert call("-quiet-warnings", "a.cpp").stderr == ""
