"""Whole machines, each with one root cause or none, and the fix that this system needs."""

from pathlib import Path

import pytest
from machine.machines import KERNEL, NODES, SITE, VENV, elf, pci

from rocready.catalog import local_gpus

EIGHT = ["mi300x"] * 8
AMD_INDEX = "--index-url https://stable.repo.amd.com/rocm/whl-next/"

HEALTHY = {
    "7900 XTX with ROCm and PyTorch": (lambda m: m.linux("7900xtx").rocm().torch(), ["gfx1100"]),
    "780M on Linux with AMD's wheels": (lambda m: m.linux("780m").amd_torch("gfx1103"), ["gfx1103"]),
    "780M on Windows with AMD's wheels": (lambda m: m.win("780m").amd_torch("gfx1103"), ["gfx1103"]),
    "780M on Windows with a pack": (lambda m: m.win("780m").python().ollama(["gfx1103"]), ["gfx1103"]),
    "7900 XTX under WSL2": (lambda m: m.wsl().amd_torch("gfx1100"), ["gfx1100"]),
    "eight MI300X in a container": (
        lambda m: m.linux(*EIGHT).docker().user(0).rocm().torch(),
        ["gfx942"] * 8,
    ),
    "6700 XT with the override that works": (
        lambda m: m.linux("6700xt").rocm().torch().env(HSA_OVERRIDE_GFX_VERSION="10.3.0"),
        ["gfx1031"],
    ),
    "desktop with its integrated GPU hidden": (
        lambda m: m.linux("raphael", "6800xt").rocm().torch().env(ROCR_VISIBLE_DEVICES="1"),
        ["gfx1036", "gfx1030"],
    ),
}

BROKEN = {
    "RX 6800 XT under WSL2, after a tutorial": (
        lambda m: (
            m.wsl("6800xt")
            .remove("/usr/lib/librocdxg.so")
            .rocm("5.6.0")
            .torch("2.1.0+rocm5.6")
            .blind()
            .env(HSA_OVERRIDE_GFX_VERSION="10.3.0", HCC_AMDGPU_TARGET="gfx1030")
        ),
        "wsl-gpu-unsupported",
        "Use Linux or Windows directly",
    ),
    "780M on Windows with HIP SDK 6.2": (
        lambda m: m.win("780m").sdk("6.2"),
        "rocblas-kernels-missing",
        "V5.0",
    ),
    "780M on Linux with pytorch.org's wheel": (
        lambda m: m.linux("780m").rocm().torch().ran(-6, "rocBLAS error: Cannot read", stage="product"),
        "torch-target-missing",
        f"{VENV}/bin/python -m pip install {AMD_INDEX} 'torch[device-gfx1103]==2.13.0+rocm10.0.0'",
    ),
    "eight MI300X in a container without the group": (
        lambda m: m.linux(*EIGHT).docker("65536k").user(1000).rocm().torch().blind(),
        "container-group",
        "--group-add 993",
    ),
    "eight MI300X in a container without devices": (
        lambda m: m.linux(*EIGHT).docker().remove("/dev/kfd", "/dev/dri").rocm().torch().blind(),
        "container-devices",
        "--device /dev/kfd --device /dev/dri",
    ),
    "container that does not show the driver either": (
        lambda m: m.ubuntu().card("mi300x").docker().torch().blind(),
        "container-devices",
        "--device /dev/kfd",
    ),
    "container that shows only the card": (
        lambda m: m.ubuntu().card("mi300x", driver=None).docker(),
        "container-devices",
        "--device /dev/kfd",
    ),
    "AMD's wheels under another card's override": (
        lambda m: m.linux("780m").amd_torch("gfx1103").raises().env(HSA_OVERRIDE_GFX_VERSION="10.3.0"),
        "override-unsafe",
        "unset HSA_OVERRIDE_GFX_VERSION",
    ),
    "user outside the render group": (
        lambda m: m.linux("7900xtx").user(1001, 44).rocm().torch().blind(),
        "group-missing",
        'sudo usermod -a -G render,video "$USER"\n  Then log in again.',
    ),
    "Secure Boot": (
        lambda m: m.unloaded().dkms(KERNEL).secure_boot().rocm().torch().blind(),
        "secure-boot",
        "sudo mokutil --import /var/lib/shim-signed/mok/MOK.der",
    ),
    "DKMS failed and left its blacklist": (
        lambda m: (
            m.unloaded()
            .dkms()
            .write(f"/lib/modules/{KERNEL}/modules.dep")
            .write("/etc/modprobe.d/blacklist-amdgpu.conf", "blacklist amdgpu")
            .rocm()
            .blind()
        ),
        "dkms-not-built",
        f"sudo apt install linux-headers-{KERNEL}",
    ),
    "RX 580 without PCIe atomics": (
        lambda m: (
            m.no_node("rx580")
            .log("kfd kfd: amdgpu: skipped device 1002:67df, PCI rejects atomics")
            .rocm()
            .blind()
        ),
        "pcie-atomics",
        "slot",
    ),
    "Pitcairn": (
        lambda m: m.no_node("pitcairn").log("kfd kfd: amdgpu: PITCAIRN  not supported in kfd").rocm().blind(),
        "gpu-unsupported",
        "Vulkan",
    ),
    "890M with the CUDA wheel": (
        lambda m: m.linux("890m").docker().torch("2.12.0+cu130"),
        "torch-cuda-build",
        "torch[device-gfx1150]",
    ),
    "8060S on Windows without the device wheel": (
        lambda m: m.win("8060s").amd_torch().raises("hipErrorInvalidImage"),
        "device-wheel-missing",
        "'torch[device-gfx1151]==2.13.0+rocm10.0.0'",
    ),
    "MI210 with another card's override": (
        lambda m: (
            m.linux("mi210")
            .rocm()
            .torch()
            .ran(-6, "Memory access fault", stage="product")
            .env(HSA_OVERRIDE_GFX_VERSION="10.3.0")
            .write("/home/ada/.bashrc", "\nexport HSA_OVERRIDE_GFX_VERSION=10.3.0")
        ),
        "override-unsafe",
        "unset HSA_OVERRIDE_GFX_VERSION  # and remove it from /home/ada/.bashrc:2",
    ),
    "one override for two different cards": (
        lambda m: m.linux("7900xtx", "6700xt").torch().raises().env(HSA_OVERRIDE_GFX_VERSION="10.3.0"),
        "override-unsafe",
        "export HSA_OVERRIDE_GFX_VERSION_2=10.3.0",
    ),
    "override spelled as a target": (
        lambda m: m.linux("6700xt").rocm().torch().blind().env(HSA_OVERRIDE_GFX_VERSION="gfx1030"),
        "override-malformed",
        "export HSA_OVERRIDE_GFX_VERSION=10.3.0",
    ),
    "Barcelo with the system's ROCm": (
        lambda m: m.linux("barcelo").rocm("5.4.3"),
        "rocblas-kernels-missing",
        "export HSA_OVERRIDE_GFX_VERSION=9.0.0",
    ),
    "integrated GPU first": (
        lambda m: m.linux("raphael", "6800xt").rocm().torch().raises(),
        "integrated-beside-discrete",
        "export HIP_VISIBLE_DEVICES=1",
    ),
    "integrated GPU first on Windows": (
        lambda m: m.win("raphael", "6800xt").sdk(),
        "integrated-beside-discrete",
        "[Environment]::SetEnvironmentVariable('HIP_VISIBLE_DEVICES', '1', 'User')",
    ),
    "Strix Halo with MES 0x83": (
        lambda m: (
            m.linux("8060s")
            .write(f"{pci()}/fw_version/mes_fw_version", "0x00000083")
            .amd_torch("gfx1151")
            .ran(-6, stage="product")
        ),
        "firmware-faulty",
        "20251111",
    ),
    "old wheel on a new glibc": (
        lambda m: (
            m.linux("6800xt")
            .torch("1.13.1+rocm5.2")
            .write(f"{SITE}/torch/lib/libamdhip64.so", elf(executable_stack=True))
            .raises("ImportError: cannot enable executable stack", "import")
        ),
        "torch-executable-stack",
        f"patchelf --clear-execstack {SITE}/torch/lib/libamdhip64.so",
    ),
    "pack for SDK 5.7 in an Ollama built on 6": (
        lambda m: m.win("780m").ollama(["gfx1103"], needs="amdhip64.dll"),
        "pack-wrong-sdk",
        "community pack",
    ),
    "hipBLASLt without a fallback": (
        lambda m: (
            m.linux("6800xt").torch("2.5.0+rocm6.2").raises("Attempting to use hipBLASLt on a unsupported")
        ),
        "hipblaslt-unsupported",
        "export TORCH_BLAS_PREFER_HIPBLASLT=0",
    ),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy(m, name):
    build, targets = HEALTHY[name]
    result = build(m).diagnosis()
    assert result.problems == []
    assert [gpu.gfx for gpu in result.gpus] == targets
    assert list(result.checks.values()).count("passed") >= 30


@pytest.mark.parametrize("name", BROKEN)
def test_one_root_cause(m, name):
    build, cause, fix = BROKEN[name]
    result = build(m).diagnosis()
    assert [problem.check for problem in result.problems] == [cause]
    assert result.findings[0].severity == "error"
    assert fix in result.findings[0].fix


def test_independent_faults_are_both_reported(m):
    result = m.linux("7900xtx").user(1001).rocm().blind().torch("2.12.0+cpu").diagnosis()
    assert [problem.check for problem in result.problems] == ["group-missing", "torch-cpu-build"]
    assert result.checks["runtime-fails"] == "consequence"


def test_a_right_product_outweighs_the_catalogue(m):
    assert m.linux("rx580").torch(targets=["gfx803"]).diagnosis().ok


def test_wsl_makes_no_linux_check(m):
    assert not {"driver-not-loaded", "device-missing", "group-missing"} & m.wsl().diagnosis().checks.keys()


@pytest.mark.parametrize(
    ("release", "command"),
    [
        ('ID=ubuntu\nVERSION_ID="22.04"', "sudo apt install libstdc++-12-dev"),
        ('ID="rocky"\nID_LIKE="rhel centos fedora"', "sudo dnf install libstdc++-devel"),
        ('ID="opensuse-leap"\nID_LIKE="suse opensuse"', "sudo zypper install libstdc++-devel"),
        ("ID=manjaro\nID_LIKE=arch", "sudo pacman -S gcc"),
    ],
)
def test_the_fix_is_for_this_distribution(m, release, command):
    m.linux("7900xtx").torch().remove("/usr/include").write("/etc/os-release", release)
    assert command in m.diagnosis().findings[0].fix


def test_the_copy_seen_in_the_process_is_the_one_judged(m):
    m.linux("7900xtx").torch().rocblas("/srv/old/lib", ["gfx906"])
    m.ran(-6, stage="product", libraries=["/srv/old/lib/librocblas.so"])
    (problem,) = m.diagnosis().problems
    assert (problem.check, problem.evidence[0]) == (
        "rocblas-kernels-missing",
        "loaded: /srv/old/lib/librocblas.so",
    )


def test_a_kernel_path_from_another_card(m):
    m.linux("7900xtx").rocm().rocblas("/srv", ["gfx1103"]).env(ROCBLAS_TENSILE_LIBPATH="/srv/rocblas/library")
    assert "unset ROCBLAS_TENSILE_LIBPATH" in m.diagnosis().findings[0].fix


def test_products_that_share_an_id_are_told_apart_without_the_bus(m):
    m.linux("7900xtx", "6800xt").remove("/sys/bus", f"{NODES}/0")
    assert [gpu.name for gpu in m.snapshot().gpus] == ["Radeon RX 7900 XTX", "Radeon RX 6800 XT"]


def test_one_installation_behind_its_links_is_not_a_mixture(m):
    m.linux("7900xtx").write("/opt/rocm/core-10.0/lib/libamdhip64.so.7").write(
        "/opt/rocm/core-10.0/bin/hipcc", mode=0o755
    )
    m.symlink("/opt/rocm/lib", "core-10.0/lib").symlink("/opt/rocm/bin", "core-10.0/bin")
    snapshot = m.env(PATH="/opt/rocm/bin", ROCM_PATH="/opt/rocm").snapshot()
    assert [(rocm.path, rocm.version, rocm.on_path) for rocm in snapshot.rocm] == [
        ("/opt/rocm/core-10.0", "10.0", True)
    ]


def test_a_partition_in_the_top_bits_is_no_part_of_the_address(m):
    node = Path(m.linux("mi300x").root, "sys/class/kfd/kfd/topology/nodes/1/properties")
    node.write_text(node.read_text().replace("location_id 768", f"location_id {768 | 5 << 28}"))
    assert m.snapshot().gpus[0].address == "0000:03:00.0"


def test_a_gpu_without_its_render_node_is_not_counted(m):
    m.linux("780m", "7900xtx").remove("/dev/dri/renderD128")
    assert local_gpus(Path(m.root)) == ["gfx1100"]
