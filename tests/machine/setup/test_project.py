"""What `--project` keeps of a project's requirements."""

import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocready.errors import InputError
from rocready.machine.setup.project import MOST_BYTES, read_project


def read(text=None, **files):
    for name, content in ({"requirements_txt": text} if text is not None else {}).items() | files.items():
        path = Path("p", ".".join(name.replace("__", "/").rsplit("_", 1)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_project("p", seen_as="/app", torch="2.13")


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("Torch == 2.3.1+cu121  # why", ""),
        ("torchvision>=0.15; sys_platform == 'linux'", ""),
        ("torch @ https://example.org/torch-2.3.1%2Bcu121-cp311-cp311-linux_x86_64.whl", ""),
        ("https://example.org/whl/torch-2.3.1%2Bcu121-cp311-cp311-linux_x86_64.whl", ""),
        ("git+https://example.org/pytorch.git#egg=torch", ""),
        ("-e git+https://example.org/vision.git#egg=torchvision", ""),
        ("https://example.org/flash_attn-2.6.3+cu123torch2.3-cp311-cp311-linux_x86_64.whl", "flash-attn\n"),
        (
            "flash-attn @ https://example.org/flash_attn-2.6.3%2Bcu123-cp311-cp311-linux_x86_64.whl",
            "flash-attn\n",
        ),
        ("triton==2.3.1\nnvidia-cudnn-cu12==8.9\nnvidia-cublas==13.0\ntensorrt-cu12", ""),
        (
            "-i https://download.pytorch.org/whl/cu118\n-f https://download.pytorch.org/whl/torch_stable.html",
            "",
        ),
        ("--extra-index-url=https://example.org/simple", "--extra-index-url=https://example.org/simple\n"),
        ("onnxruntime-gpu==1.18; os_name == 'posix'", 'onnxruntime-migraphx; os_name == "posix"\n'),
        ("torch-scatter==2.1.2+pt23cu121", "torch-scatter==2.1.2\n"),
        (
            "torchsde==0.2.6\npytorch-lightning\ntritonclient",
            "torchsde==0.2.6\npytorch-lightning\ntritonclient\n",
        ),
        ("nvidia-riva-client", "nvidia-riva-client\n"),
        ("git+https://example.org/a.git@v1#egg=a", "git+https://example.org/a.git@v1#egg=a\n"),
        ("six==1.16 \\\n    --hash=sha256:ab \\\n    --hash=sha256:cd", "six==1.16\n"),
    ],
)
def test_lines(line, kept):
    assert read(f"{line}\nnumpy\n").text == f"{kept}numpy\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_windows_saves_it(encoding):
    assert read("torch==2.1\r\nnumpy # café\r\n".encode(encoding)).text == "numpy\n"


def test_a_pin_that_is_not_met_names_the_rocm_that_has_it():
    (finding,) = read("numpy\n\ntorch==2.6.0+cu124\n").findings
    assert (finding.severity, finding.path, finding.line) == ("warning", "requirements.txt", 3)
    assert "ROCm 6.2.4" in finding.fix
    assert read("torch>=2\n").findings[0].severity == "note"


def test_nested_files_and_constraints():
    needs = read(
        "-r more/a.txt\n-c c.txt", more__a_txt="-r ../requirements.txt\ntorch\nsix", c_txt="torch==2\nsix<2"
    )
    assert (needs.text, needs.constraints) == ("six\n", "six<2\n")


def test_a_file_for_rocm_comes_first():
    assert read("a", **{"requirements-rocm_txt": "b"}).text == "b\n"


def test_a_local_package_is_installed_without_its_pins():
    project = (
        "[project]\ndependencies = ['torch==2.1', 'six']\noptional-dependencies = {a = ['b'], c = ['d']}"
    )
    needs = read("-e .[a]\n./old\n", pyproject_toml=project, old__setup_py="raise SystemExit")
    assert (needs.text, needs.folders) == ("six\nb\n/app/old\n", [("-e", "/app")])


def test_a_named_file_in_any_case():
    Path("pyproject.TOML").write_text("[project]\ndependencies = ['torch', 'six']")
    assert read_project("pyproject.TOML", seen_as=".", torch=None).text == "six\n"


def test_poetry():
    table = "python = '^3.10'\ntorch = {version = '2.1', source = 'cu'}\na = '^0.3.1'\nb = '~1.2'"
    table += "\nc = '*'\nd = '1.0'"
    table += "\ne = {version = '^2', extras = ['x'], python = '<3.12'}\nf = {version = '1', optional = true}"
    wanted = "a>=0.3.1,<0.4\nb>=1.2,<1.3\nc\nd==1.0\ne[x]>=2,<3; python_version < '3.12'\n"
    assert read(pyproject_toml=f"[tool.poetry.dependencies]\n{table}").text == wanted


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"readme_md": ""}, "has no requirements.txt"),
        ({"requirements_txt": "six\nnumpy=1.2=py3"}, "requirements.txt:2"),
        ({"requirements_txt": "-r absent.txt"}, "absent.txt is not a file"),
        ({"requirements_txt": "-r https://example.org/r.txt"}, "names an address"),
        ({"requirements_txt": b"\x89PNG\x01\x02\x03"}, "not text"),
        ({"requirements_txt": "#" * (MOST_BYTES + 1)}, "MiB"),
        ({"pyproject_toml": ""}, "is empty"),
        ({"pyproject_toml": "[project"}, "cannot be read"),
        ({"pyproject_toml": "[project]\ndependencies = 3"}, "cannot be read"),
        (
            {"pyproject_toml": "[project]\ndependencies = ['--index-url https://example.org']"},
            "not a requirement",
        ),
    ],
)
def test_bad_projects(files, cause):
    with pytest.raises(InputError, match=cause):
        read(**files)


@given(
    st.lists(
        st.sampled_from([*"\n\n #;[]\\@.-", "torch", "==2.1", "+cu118", "-e ", "-r ", "six"]), max_size=12
    )
)
def test_no_text_lets_torch_through_or_crashes(tmp_path_factory, parts):
    file = tmp_path_factory.mktemp("project") / "requirements.txt"
    file.write_text("".join(parts))
    with contextlib.suppress(InputError):
        lines = read_project(str(file), seen_as="/app", torch="2.13").requirements
        assert not any(line.partition("=")[0].strip() == "torch" for line in lines)


@pytest.mark.parametrize(
    ("address", "kept", "named"),
    [
        ("git+https://example.org/NVIDIA/apex.git", False, "apex"),
        ("-e git+https://example.org/NVIDIA/TransformerEngine.git@stable", False, "transformer-engine"),
        ("git+https://example.org/NVlabs/tiny-cuda-nn/#subdirectory=bindings/torch", False, "tiny-cuda-nn"),
        ("git+https://example.org/Dao-AILab/flash-attention", True, "flash-attn"),
        ("git+https://example.org/ROCm/TransformerEngine.git", True, None),
        ("apex @ git+https://example.org/ROCm/apex", True, None),
        ("git+https://example.org/someone/warp", True, None),
    ],
)
def test_a_repository_counts_as_its_package(address, kept, named):
    needs = read(f"{address}\nnumpy\n")
    assert needs.requirements == [address] * kept + ["numpy"]
    assert [named in each.message for each in needs.findings] == [True] * bool(named)
