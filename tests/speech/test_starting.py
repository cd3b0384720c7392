import importlib.metadata
import os
import subprocess
import sys
from unittest import mock

import pytest
from packaging.requirements import Requirement

from rocready.errors import InputError
from rocready.machine.snapshot import Gpu, Snapshot, System
from rocready.speech.model.interface import Settings
from rocready.speech.starting import check_settings, prepare
from support.cli import rocready

FIND, ATTENTION = "MIOPEN_FIND_MODE", "TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL"


def prepared(gfx, **variables):
    """The variables afterwards, and the findings."""
    gpus = [Gpu(name="Radeon", gfx=gfx)] if gfx else []
    with mock.patch.dict(os.environ, variables, clear=True):
        findings = prepare(Snapshot(system=System(platform="linux"), gpus=gpus))
        assert os.environ.pop("OMP_WAIT_POLICY") == variables.get("OMP_WAIT_POLICY", "PASSIVE")
        return dict(os.environ), findings


def test_the_variables_suit_the_card():
    assert prepared("gfx1100")[0] == {FIND: "2", ATTENTION: "1"}
    assert prepared("gfx942")[0] == {FIND: "2"}
    assert prepared("gfx1031")[0] == {FIND: "2", "HSA_OVERRIDE_GFX_VERSION": "10.3.0"}
    assert prepared(None) == ({}, [])


def test_the_users_own_win_and_expandable_segments_is_warned_of_once():
    own = {FIND: "5", ATTENTION: "0", "PYTORCH_ALLOC_CONF": "expandable_segments:True"}
    variables, findings = prepared("gfx1201", **own)
    assert variables == own
    assert [each.severity for each in findings if "expandable_segments" in each.message] == ["warning"]


def test_nothing_imports_pytorch_before_the_variables_are_set():
    code = "import sys, rocready.speech.speaking as s, rocready.speech.self_test; s.starting.prepare()"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}; print('torch' in sys.modules)"], capture_output=True
    )
    assert done.stdout.strip() == b"False", done.stderr


@pytest.mark.parametrize(
    ("module", "cause"),
    [("torch", "PyTorch is not installed.*ROCm build"), ("wetext", r"no wetext.*\[speech\]")],
)
def test_what_is_missing_is_named(monkeypatch, module, cause):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=cause):
        prepare()


@pytest.mark.parametrize(
    "setting", [{"precision": "fp8"}, {"batch": 0}, {"memory_fraction": float("nan")}, {"device": "tpu"}]
)
def test_bad_settings(setting):
    with pytest.raises(InputError, match=next(iter(setting)).replace("_", " ")):
        check_settings(Settings(**setting))


def test_a_precision_is_checked_against_the_device_before_any_download():
    check_settings(Settings("cpu", "BFloat16"))
    with pytest.raises(InputError, match="has no fp16"):
        check_settings(Settings("cpu", "half"))


def test_setup_says_how_to_add_the_extra_to_its_pytorch():
    plan = rocready("setup", "--gpu", "RX 7900 XTX", "--os", "ubuntu-24.04").stdout
    assert plan.index("+rocm") < plan.index("bin/activate") < plan.index("pip install '.[speech]'")


def test_the_extra_does_not_pull_in_pytorch():
    waiting, seen = [("rocready", "speech")], set()
    while waiting:
        seen.add(one := waiting.pop())
        for each in map(Requirement, importlib.metadata.requires(one[0]) or []):
            if not each.marker or each.marker.evaluate({"extra": one[1]}):
                waiting += {(each.name.lower(), extra) for extra in ("", *each.extras)} - seen
    names = {name for name, _ in seen}
    assert {"transformers", "onnxruntime", "tokenizers"} <= names
    assert not [name for name in names if name.startswith(("torch", "triton", "nvidia"))]
