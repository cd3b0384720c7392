"""What users install. `benchmarks/clean_install.py` tries the whole installation."""

import zipfile
from pathlib import Path

import pytest

TOP = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    builders = pytest.importorskip("hatchling.builders.wheel")
    (built,) = builders.WheelBuilder(str(TOP)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(built) as wheel:
        modes = {each.filename: each.external_attr >> 16 for each in wheel.infolist()}
        (metadata,) = (wheel.read(name).decode() for name in modes if name.endswith(".dist-info/METADATA"))
    files = [path for path in TOP.glob("src/**/*") if path.is_file() and "__pycache__" not in path.parts]
    wanted = {path.relative_to(TOP / "src").as_posix(): bool(path.stat().st_mode & 0o100) for path in files}
    assert {name: bool(mode & 0o100) for name, mode in modes.items() if ".dist-info/" not in name} == wanted
    assert "rocready/py.typed" in wanted
    needed = [
        line for line in metadata.splitlines() if line.startswith("Requires-Dist") and "extra" not in line
    ]
    assert needed
    assert "torch" not in str(needed)
