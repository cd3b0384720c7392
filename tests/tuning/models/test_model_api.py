import os

import pytest

from rocready.errors import InputError
from rocready.tuning import models
from support.pytorch import fake_amd_gpus, import_torch

torch = import_torch()
XTX = ("AMD Radeon RX 7900 XTX", "gfx1100", 24)


def test_a_discrete_gpu_is_picked_over_an_integrated_one_with_more_memory(monkeypatch):
    fake_amd_gpus(
        monkeypatch, ("AMD Radeon Graphics", "gfx1036", 64), ("AMD Radeon RX 7600", "gfx1102", 8), XTX
    )
    assert models.pick_device() == torch.device("cuda:2")
    assert models.describe_device().arch == "gfx1100"
    assert [models.pick_device(name).index for name in (0, "1", "hip:1", " CUDA:0 ")] == [0, 1, 1, 0]
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert models.pick_device().index == 1
    with pytest.raises(InputError, match="no GPU number 3"):
        models.pick_device("cuda:3")


def test_the_cpu_stands_in_only_when_no_gpu_was_asked_for(monkeypatch):
    fake_amd_gpus(monkeypatch)
    assert models.pick_device().type == "cpu"
    assert models.choose_precision().dtype == torch.float32
    assert models.cap_memory("8G") is None
    for name, cause in (("cuda", "sees no GPU"), ("tpu", "unknown device")):
        with pytest.raises(InputError, match=cause):
            models.pick_device(name)


@pytest.mark.parametrize(
    ("gfx", "names", "default"),
    [
        ("gfx906", "fp64 fp32 fp16", "fp16"),
        ("gfx1030", "fp64 fp32 fp16", "fp16"),
        ("gfx90c", "fp64 fp32 fp16", "fp16"),
        ("gfx90a", "fp64 fp32 bf16 fp16 int8", "bf16"),
        ("gfx1100", "fp64 fp32 bf16 fp16 int8", "bf16"),
        ("gfx1201", "fp64 fp32 bf16 fp16 fp8 int8", "bf16"),
        ("gfx942", "fp64 fp32 tf32 bf16 fp16 fp8 int8", "bf16"),
    ],
)
def test_precisions_are_those_that_the_card_has(monkeypatch, gfx, names, default):
    fake_amd_gpus(monkeypatch, ("AMD Radeon Graphics", gfx, 16))
    assert [each.name for each in models.supported_precisions()] == names.split()
    assert models.choose_precision().name == default
    assert models.choose_precision(None, "tf32", torch.float32).name == (
        "tf32" if "tf32" in names else "fp32"
    )


def test_fp8_is_the_cards_own_kind_and_tf32_is_refused_on_a_radeon(monkeypatch):
    fake_amd_gpus(monkeypatch, ("AMD Instinct MI300X", "gfx942", 192), ("AMD Radeon RX 9070", "gfx1201", 16))
    assert [models.choose_precision(at, "fp8").dtype for at in (0, 1)] == [
        torch.float8_e4m3fnuz,
        torch.float8_e4m3fn,
    ]
    with pytest.raises(InputError, match="has no tf32"):
        models.choose_precision(1, "TF32")


def test_tf32_is_on_only_inside_its_block():
    def switches():
        return torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32

    before = switches()
    with models.Precision("tf32", torch.float32).active():
        with models.Precision("fp32", torch.float32).active():
            assert switches() == (False, False)
        assert switches() == (True, True)
    assert switches() == before


@pytest.mark.parametrize("given", [None, "0"])
def test_tf32_is_on_where_rocms_pytorch_also_wants_a_variable(monkeypatch, given):
    class Matmul:
        """As in PyTorch 2.7 to 2.9 for ROCm."""

        stored = False

        @property
        def allow_tf32(self):
            return self.stored and os.environ.get("HIPBLASLT_ALLOW_TF32") == "1"

        @allow_tf32.setter
        def allow_tf32(self, value):
            if os.environ.get("HIPBLASLT_ALLOW_TF32") == "1":
                self.stored = value

    fake_amd_gpus(monkeypatch, ("AMD Instinct MI300X", "gfx942", 192))
    monkeypatch.setattr(torch.backends.cuda, "matmul", matmul := Matmul())
    monkeypatch.delenv("HIPBLASLT_ALLOW_TF32", raising=False)
    if given:
        monkeypatch.setenv("HIPBLASLT_ALLOW_TF32", given)
    with models.choose_precision(0, "tf32").active():
        with models.choose_precision(0, "fp32").active():
            assert not matmul.allow_tf32
        assert matmul.allow_tf32
    assert (matmul.stored, os.environ.get("HIPBLASLT_ALLOW_TF32")) == (False, given)


def test_memory_caps(monkeypatch):
    fractions = fake_amd_gpus(monkeypatch, XTX)
    assert {models.cap_memory(each) for each in ("12G", "12 GiB", "50%", "0.5", 0.5, 12 << 30)} == {12 << 30}
    assert fractions == [0.5] * 6
    for bad in ("25G", "0%", "120%", 1.5, 8, "8", -1, float("nan"), "lots"):
        with pytest.raises(InputError):
            models.cap_memory(bad)
    assert len(fractions) == 6


def test_a_sweep_keeps_the_cases_around_one_that_is_out_of_memory():
    model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Dropout())
    weights, state = model[0].weight.clone(), torch.get_rng_state()
    found = models.sweep(
        model,
        lambda batch: torch.randn(batch, 8),
        batch_sizes=[1, 2**55, 4],
        precisions=["bfloat16", "fp32", "tf32"],
        device="cpu",
        samples=2,
        sample_seconds=1e-5,
    )
    ran = ["ok", "out of memory", "ok"]
    assert [row.status for row in found.rows] == [*ran, *["unsupported"] * 3, *ran]
    assert found.rows[0].error == 0
    assert 0 < found.rows[8].error < 0.02
    assert found.rows[2].items_per_second == pytest.approx(4 / found.rows[2].seconds)
    assert found.fastest(max_error=0).precision == "fp32"
    assert "out of memory" in str(found).splitlines()[2]
    assert model.training and torch.equal(model[0].weight, weights)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_sweep_takes_keywords_and_reports_overflow_and_failure():
    class Model(torch.nn.Module):
        def forward(self, ids, scale):
            assert ids.dtype == torch.int64
            return {"out": (scale * ids).view(1, 1) * 1e30}

    def inputs(batch):
        return {"ids": torch.ones(batch, dtype=torch.int64), "scale": torch.tensor([1e30])}

    options = {"precisions": "fp64,fp32", "device": "cpu", "samples": 1, "sample_seconds": 1e-5}
    found = models.sweep(Model(), inputs, batch_sizes=[1, 2], **options)
    assert [row.status for row in found.rows] == ["ok", "failed", "not finite", "failed"]
    assert not found.ok
    with pytest.raises(InputError, match="whole numbers"):
        models.sweep(Model(), inputs, batch_sizes=[0], **options)
