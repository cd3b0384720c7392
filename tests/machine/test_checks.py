"""Each check on a machine where it must fire, and on a near miss where it must not."""

# ruff: noqa: E501

import errno
import os
import sys

import pytest
from machine.machines import GIB, KERNEL, LIBS, NODES, OLLAMA, SITE, Machine, dll, elf, pci

from rocready.machine import diagnose, list_checks
from rocready.machine.checks import view
from rocready.machine.host import Host
from rocready.machine.probes import examine

OLD_WHEEL = "2.1.0+rocm5.6"
HSA = f"{SITE}/torch/lib/libhsa-runtime64.so"
HIP = f"{SITE}/torch/lib/libamdhip64.so"
ATOMICS = "kfd kfd: amdgpu: skipped device 1002:67df, PCI rejects atomics 730<0"
FIRMWARE = "amdgpu 0000:03:00.0: Direct firmware load for amdgpu/gc_11_0_0_mes.bin failed with error -2"
REPOSITORY = "deb [arch=amd64] https://repo.radeon.com/{} noble main"
DPKG = "Package: amdgpu-dkms\nStatus: install ok {}\n"


def pc(m):
    return m.linux("7900xtx")


def override(m, chip, value):
    return m.linux(chip).env(HSA_OVERRIDE_GFX_VERSION=value)


def apt(m, *paths):
    return pc(m).write("/etc/apt/sources.list.d/rocm.list", "\n".join(map(REPOSITORY.format, paths)))


class Opening(Machine):
    """Its /dev/kfd is a real character device, and opening it gives `error`."""

    live, error = True, None

    def local(self, path):
        return os.devnull if path == "/dev/kfd" else super().local(path)

    def snapshot(self):
        def refuse(*_):
            raise OSError(self.error, os.strerror(self.error))

        with pytest.MonkeyPatch.context() as patch:
            if self.error:
                patch.setattr(os, "open", refuse)
            return pc(self).python().examined()

    def examined(self):
        return examine(self, self.interpreter)


def opening(m, error):
    machine = Opening(m.root)
    machine.error = error
    return machine


class Mac(Host):
    def snapshot(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "platform", "darwin")
            return examine(self)


# fmt: off
CASES = {
    "system-unsupported": (lambda m: Mac(), pc),
    "wsl-version-1": (lambda m: m.ubuntu("4.4.0-19041-Microsoft"), lambda m: m.wsl()),
    "no-gpu": (lambda m: m.ubuntu().nvidia(), lambda m: m.unloaded()),
    "pcie-atomics": (lambda m: m.no_node("rx580").log(ATOMICS), lambda m: pc(m).log("amdgpu: PCIE atomic ops is not supported")),
    "gpu-unsupported": (lambda m: m.linux("rx580"), lambda m: pc(m).card("pitcairn", 1, "radeon")),
    "wsl-gpu-unsupported": (lambda m: m.wsl("6800xt"), lambda m: m.wsl("7900xtx")),
    "gpu-unknown": (lambda m: m.linux("future"), lambda m: m.linux("barcelo")),
    "gpu-other-driver": (lambda m: m.linux().card("7900xtx", driver="vfio-pci"), lambda m: pc(m).nvidia()),
    "driver-switched-off": (lambda m: m.unloaded().write("/proc/cmdline", "ro nomodeset"), lambda m: m.unloaded().write("/proc/cmdline", "modprobe.blacklist=nouveau")),
    "dkms-not-built": (lambda m: m.unloaded().dkms("6.8.0-1-generic"), lambda m: m.unloaded().dkms("6.8.0-1-generic", KERNEL)),
    "driver-blacklisted": (lambda m: m.unloaded().write("/etc/modprobe.d/a.conf", "blacklist amdgpu"), lambda m: m.unloaded().write("/etc/modprobe.d/a.conf", "#blacklist amdgpu\nblacklist radeon")),
    "secure-boot": (lambda m: m.unloaded().dkms(KERNEL).secure_boot(), lambda m: m.unloaded().dkms(KERNEL).secure_boot(enrolled=True)),
    "driver-not-installed": (lambda m: m.unloaded().write(f"/lib/modules/{KERNEL}/modules.dep", "kernel/ext4.ko:"), lambda m: m.unloaded().write(f"/lib/modules/{KERNEL}/modules.dep", "kernel/amdgpu.ko.zst:")),
    "driver-not-loaded": (lambda m: m.unloaded(), lambda m: pc(m).remove("/proc/modules")),
    "firmware-missing": (lambda m: m.no_node().log(FIRMWARE), lambda m: pc(m).log(FIRMWARE)),
    "kernel-too-old": (lambda m: m.linux("8060s").ubuntu("6.8.0-51-generic"), lambda m: m.linux("8060s").ubuntu("6.18.4")),
    "gpu-not-started": (lambda m: pc(m).card("7900xtx", 1), lambda m: m.linux("7900xtx", "7900xtx")),
    "firmware-faulty": (lambda m: m.linux("8060s").write(f"{pci()}/fw_version/mes_fw_version", "0x00000083"), lambda m: pc(m).write(f"{pci()}/fw_version/mes_fw_version", "0x00000083")),
    "wsl-gpu-not-exposed": (lambda m: m.wsl().remove("/dev/dxg"), lambda m: m.wsl()),
    "wsl-dxcore-missing": (lambda m: m.wsl().remove("/usr/lib/wsl"), lambda m: m.wsl().remove("/usr/lib/wsl").write("/usr/lib/libdxcore.so")),
    "wsl-distribution-old": (lambda m: m.wsl(version="20.04"), lambda m: m.wsl(version="22.04")),
    "wsl-rocdxg-missing": (lambda m: m.wsl().remove("/usr/lib/librocdxg.so").rocm(), lambda m: m.wsl().remove("/usr/lib/librocdxg.so").rocm("6.4.2")),
    "wsl-rocdxg-not-linked": (lambda m: m.wsl().remove("/usr/lib/librocdxg.so").write("/opt/rocm/lib/librocdxg.so").write("/etc/ld.so.cache"), lambda m: m.wsl()),
    "display-driver-missing": (lambda m: m.win("780m").powershell("Microsoft Basic Display Adapter"), lambda m: m.win("780m")),
    "device-stopped": (lambda m: m.win("6800xt").powershell(code=43), lambda m: m.win("6800xt")),
    "adrenalin-too-old": (lambda m: m.wsl().powershell(adrenalin=["25.12.1"]).amd_torch("gfx1100"), lambda m: m.wsl().powershell(adrenalin=["25.12.1", "26.10.1"]).amd_torch("gfx1100")),
    "display-driver-old": (lambda m: m.win("6800xt").powershell(date="2022-11-30"), lambda m: m.win("6800xt").powershell(date="2023-07-27")),
    "container-devices": (lambda m: pc(m).docker().remove("/dev/dri"), lambda m: m.linux("mi210", "mi210").docker().remove("/dev/dri/renderD128")),
    "device-missing": (lambda m: pc(m).remove("/dev/kfd"), lambda m: pc(m).remove("/dev")),
    "container-group": (lambda m: pc(m).docker().user(1000, 44), lambda m: pc(m).docker().user(0)),
    "login-pending": (lambda m: pc(m).user(1000), lambda m: pc(m).user(1001)),
    "group-missing": (lambda m: pc(m).user(1001, 44), lambda m: pc(m).user(1001).write("/dev/kfd", mode=0o666).write("/dev/dri/renderD128", mode=0o666)),
    "device-mode": (lambda m: pc(m).write("/dev/kfd", mode=0o600), lambda m: pc(m).write("/dev/dri/renderD140", mode=0o600)),
    "device-blocked": (lambda m: opening(m, errno.EPERM), lambda m: opening(m, None)),
    "device-fails": (lambda m: opening(m, errno.ENOMEM), lambda m: opening(m, errno.EPERM)),
    "wsl-detection-off": (lambda m: m.wsl().rocm("7.2.4"), lambda m: m.wsl().rocm("7.14.0")),
    "override-malformed": (lambda m: override(m, "6700xt", '"10.3.0"'), lambda m: override(m, "6700xt", "10.3.0")),
    "override-unsafe": (lambda m: override(m, "mi210", "10.3.0"), lambda m: override(m, "barcelo", "9.0.0")),
    "override-needless": (lambda m: override(m, "780m", "11.0.0").amd_torch("gfx1103"), lambda m: override(m, "6700xt", "10.3.0").torch()),
    "override-risky": (lambda m: override(m, "780m", "11.0.0").torch(), lambda m: override(m, "6700xt", "10.3.0")),
    "override-wrong-node": (lambda m: m.linux("6700xt").env(HSA_OVERRIDE_GFX_VERSION_0="10.3.0"), lambda m: m.linux("6700xt").env(HSA_OVERRIDE_GFX_VERSION_1="10.3.0")),
    "override-on-windows": (lambda m: m.win("780m").env(HSA_OVERRIDE_GFX_VERSION="11.0.0"), lambda m: m.win("780m")),
    "gpus-hidden": (lambda m: m.linux("mi210", "mi210").env(ROCR_VISIBLE_DEVICES="1", CUDA_VISIBLE_DEVICES="1"), lambda m: m.linux("mi210", "mi210").env(ROCR_VISIBLE_DEVICES="1", HIP_VISIBLE_DEVICES="0", CUDA_VISIBLE_DEVICES="5")),
    "integrated-beside-discrete": (lambda m: m.linux("raphael", "7900xtx"), lambda m: m.linux("raphael", "7900xtx").env(HIP_VISIBLE_DEVICES="1")),
    "variable-path-missing": (lambda m: pc(m).rocm().env(HIP_PATH="/opt/rocm/hip"), lambda m: pc(m).rocm().env(HIP_PATH="/opt/rocm")),
    "expandable-segments": (lambda m: m.linux("9070xt").env(PYTORCH_ALLOC_CONF="expandable_segments:True"), lambda m: pc(m).env(PYTORCH_ALLOC_CONF="expandable_segments:True")),
    "variable-harmful": (lambda m: pc(m).env(HIP_LAUNCH_BLOCKING="1"), lambda m: pc(m).env(HIP_LAUNCH_BLOCKING="0", AMD_LOG_LEVEL="1")),
    "variable-invented": (lambda m: pc(m).env(ROCBLAS_GEMM_MULTIPASS_FP16_ALT="1"), lambda m: pc(m).env(HSA_ENABLE_SDMA="0")),
    "msvc-runtime-missing": (lambda m: m.win("780m").remove("C:/Windows/System32/vcruntime140_1.dll"), lambda m: m.win("780m").powershell(msvc=None)),
    "msvc-runtime-old": (lambda m: m.win("780m").powershell(msvc="14.29.30133.0"), lambda m: m.win("780m").powershell(msvc="14.40.33810.0")),
    "hip-sdk-missing": (lambda m: m.win("7900xtx").torch(bundled=False).raises(stage="import"), lambda m: m.win("7900xtx").amd_torch("gfx1100").raises()),
    "libraries-in-system32": (lambda m: m.win("780m").write("C:/Windows/System32/rocblas.dll"), lambda m: m.win("780m").write("C:/Windows/System32/amd_comgr_2.dll")),
    "smart-app-control": (lambda m: m.win("780m").powershell(control=1).amd_torch("gfx1103").raises(), lambda m: m.win("780m").powershell(control=2).amd_torch("gfx1103").raises()),
    "rocm-not-installed": (lambda m: pc(m).python(), lambda m: pc(m).python().rocm()),
    "packages-unfinished": (lambda m: apt(m, "rocm/apt/6.4").write("/var/lib/dpkg/status", DPKG.format("half-configured")), lambda m: apt(m, "rocm/apt/6.4").write("/var/lib/dpkg/status", DPKG.format("installed"))),
    "repositories-mixed": (lambda m: apt(m, "rocm/apt/6.4", "rocm/apt/7.1.1"), lambda m: apt(m, "rocm/apt/7.1.1", "amdgpu/30.20.1/ubuntu")),
    "rocm-versions-mixed": (lambda m: pc(m).rocm().rocm("6.2.4", default=False).env(LD_LIBRARY_PATH="/opt/rocm-6.2.4/lib"), lambda m: pc(m).rocm().rocm("6.2.4", default=False)),
    "runtime-libraries-mixed": (lambda m: pc(m).rocm().write("/x/lib/libamd_comgr.so.2").env(LD_LIBRARY_PATH="/x/lib"), lambda m: pc(m).rocm().write("/x/lib/libamd_comgr.so.2").env(LD_LIBRARY_PATH="/opt/rocm/lib:/x/lib")),
    "system-libraries-missing": (lambda m: pc(m).amd_torch("gfx1100").remove(f"{LIBS}/libatomic.so.1"), lambda m: pc(m).torch().remove(f"{LIBS}/libatomic.so.1")),
    "miopen-headers-missing": (lambda m: pc(m).torch().remove("/usr/include"), lambda m: pc(m).remove("/usr/include")),
    "rocm-not-on-path": (lambda m: pc(m).rocm().env(PATH="/usr/bin"), lambda m: pc(m).rocm().env(PATH="/usr/bin").symlink("/usr/bin/hipcc", "/opt/rocm/bin/hipcc")),
    "nvidia-stack": (lambda m: pc(m).env(HIP_PLATFORM="nvidia"), lambda m: pc(m).nvidia().torch()),
    "opencl-unregistered": (lambda m: pc(m).write("/etc/OpenCL/vendors/amdocl64.icd", "libamdocl64.so"), lambda m: pc(m).write("/etc/OpenCL/vendors/amdocl64.icd", "libamdocl64.so").write(f"{LIBS}/libamdocl64.so")),
    "wsl-bundled-runtime": (lambda m: m.wsl().torch().write(HSA, "/dev/kfd").blind(), lambda m: m.wsl().torch().write(HSA, "libdxcore.so").blind()),
    "torch-cuda-build": (lambda m: pc(m).torch("2.12.0+cu130"), lambda m: pc(m).torch()),
    "torch-cpu-build": (lambda m: pc(m).torch("2.12.0+cpu"), lambda m: pc(m).torch("2.12.0+cu130")),
    "torch-executable-stack": (lambda m: pc(m).torch(OLD_WHEEL).write(HIP, elf(executable_stack=True)).raises("ImportError: cannot enable executable stack", "import"), lambda m: pc(m).torch(OLD_WHEEL).write(HIP, elf(executable_stack=True))),
    "torch-rocm-mismatch": (lambda m: pc(m).rocm().torch(bundled=False).write(f"{SITE}/torch/lib/libc10_hip.so", elf(needs="libamdhip64.so.6")).raises(stage="import"), lambda m: pc(m).rocm().torch().write(f"{SITE}/torch/lib/libc10_hip.so", elf(needs="libamdhip64.so.6")).raises(stage="import")),
    "device-wheel-missing": (lambda m: m.linux("8060s").amd_torch("gfx1150").raises(), lambda m: m.linux("8060s").amd_torch("gfx1151").raises()),
    "kernel-pack-empty": (lambda m: m.linux("mi210").amd_torch("gfx90a").write(f"{SITE}/torch/.kpack/torch_gfx90a:xnack-.kpack"), lambda m: pc(m).amd_torch("gfx90a", "gfx1100").write(f"{SITE}/torch/.kpack/torch_gfx90a:xnack-.kpack")),
    "torch-target-missing": (lambda m: m.linux("5700xt").torch().raises(), lambda m: override(m, "6700xt", "10.3.0").torch().raises()),
    "pack-wrong-sdk": (lambda m: m.win("6700xt").ollama(["gfx1031"], needs="amdhip64.dll"), lambda m: m.win("6700xt").ollama(["gfx1031"])),
    "pack-half-installed": (lambda m: m.win("6700xt").ollama(["gfx1031"], ["gfx1030"]), lambda m: m.win("6700xt").ollama(["gfx1031"], ["gfx10-3-generic"])),
    "rocblas-kernels-misplaced": (lambda m: m.win("780m").rocblas(OLLAMA, ["gfx1103"], dll("a.dll"), "rocblas"), lambda m: m.win("780m").rocblas(OLLAMA, ["gfx1103"], dll("a.dll"), "rocblas/library/gfx1103")),
    "rocblas-kernels-missing": (lambda m: m.linux("780m").rocm(), lambda m: override(m, "6700xt", "10.3.0").rocm()),
    "hipblaslt-unsupported": (lambda m: m.linux("6800xt").torch("2.5.0+rocm6.2"), lambda m: m.linux("6800xt").torch("2.5.1+rocm6.2")),
    "runtime-fails": (lambda m: pc(m).rocm().blind(), lambda m: pc(m).rocm()),
    "torch-fails": (lambda m: pc(m).torch().raises(), lambda m: pc(m).torch().ran(stderr="UserWarning: old")),
    "torch-crashes": (lambda m: pc(m).torch().ran(-11, stage="product"), lambda m: pc(m).torch().ran(-11)),
    "torch-hangs": (lambda m: pc(m).torch().ran(-9, hangs=True, stage="product"), lambda m: pc(m).torch().ran(-9, hangs=True)),
    "torch-wrong-answer": (lambda m: pc(m).torch().ran(stage="product", outcome="wrong", device=0), lambda m: pc(m).torch()),
    "torch-sees-no-gpu": (lambda m: pc(m).torch().blind(), lambda m: pc(m).torch("2.12.0+cpu").blind()),
    "dkms-on-ryzen": (lambda m: m.linux("890m").dkms(KERNEL).write("/sys/module/amdgpu/version", "6.12.12"), lambda m: pc(m).dkms(KERNEL).write("/sys/module/amdgpu/version", "6.12.12")),
    "some-gpus-withheld": (lambda m: m.linux("mi210", "mi210").docker().remove("/dev/dri/renderD128"), lambda m: m.linux("mi210", "mi210").docker()),
    "cuda-packages": (lambda m: pc(m).torch().python("torchvision-0.24.1+cu128"), lambda m: pc(m).torch().python("torchvision-0.24.1+rocm6.4", "triton-3.5.0")),
    "dlpack-cuda-extension": (lambda m: pc(m).torch().python("torch_c_dlpack_ext-0.1.5"), lambda m: pc(m).torch().python("torch_c_dlpack_ext-0.1.5").env(TVM_FFI_DISABLE_TORCH_C_DLPACK="1")),
    "gpu-resets": (lambda m: pc(m).log("amdgpu 0000:03:00.0: amdgpu: GPU reset begin!"), lambda m: pc(m).log("i915 0000:00:02.0: GPU reset")),
    "memory-errors": (lambda m: pc(m).write(f"{pci()}/ras/umc_err_count", "ue: 2\nce: 0"), lambda m: pc(m).write(f"{pci()}/ras/umc_err_count", "ue: 0\nce: 7")),
    "leftover-processes": (lambda m: pc(m).holder(4242, "S", 1), lambda m: pc(m).holder(4242, "S", 1, "0::/system.slice/ollama.service").holder(7, "R", 900)),
    "memory-in-use": (lambda m: pc(m).python("vllm-0.11.0").write(f"{pci()}/mem_info_vram_used", 6 * GIB), lambda m: pc(m).python().write(f"{pci()}/mem_info_vram_used", 6 * GIB)),
    "power-profile": (lambda m: pc(m).write(f"{pci()}/power_dpm_force_performance_level", "manual").write(f"{pci()}/pp_power_profile_mode", " 2 POWER_SAVING*:\n 5 COMPUTE :"), lambda m: pc(m).write(f"{pci()}/power_dpm_force_performance_level", "manual").write(f"{pci()}/pp_power_profile_mode", " 2 POWER_SAVING :\n 5 COMPUTE*:")),
    "pcie-link-narrow": (lambda m: pc(m).write(f"{pci()}/current_link_width", 1).write(f"{pci()}/max_link_width", 16), lambda m: pc(m).write(f"{pci()}/current_link_width", 8).write(f"{pci()}/max_link_width", 16)),
    "shared-memory-small": (lambda m: pc(m).docker("65536k"), lambda m: pc(m).docker("1g")),
    "iommu-translation": (lambda m: m.linux("mi210", "mi210").write(f"{pci()}/iommu_group/type", "DMA-FQ"), lambda m: m.linux("raphael", "7900xtx").write(f"{pci(1)}/iommu_group/type", "DMA-FQ")),
    "numa-balancing": (lambda m: m.linux("mi300x").write("/proc/sys/kernel/numa_balancing", 1), lambda m: pc(m).write("/proc/sys/kernel/numa_balancing", 1)),
}
# fmt: on


def test_every_check_has_its_cases():
    checks = list_checks().checks
    assert sorted(check.id for check in checks) == sorted(CASES)
    assert len(checks) >= 45
    assert all(check.summary for check in checks)


@pytest.mark.parametrize("check", CASES)
def test_fires(m, check):
    result = diagnose(CASES[check][0](m).snapshot())
    assert result.checks[check] == "found"
    problem = next(problem for problem in result.problems if problem.check == check)
    says_it_all = check in ("system-unsupported", "no-gpu", "gpu-unknown", "some-gpus-withheld")
    assert says_it_all or (problem.evidence and problem.fix)
    assert not [reason for reason in result.unchecked.values() if "not understood" in reason]


@pytest.mark.parametrize("check", CASES)
def test_near_miss_does_not_fire(m, check):
    snapshot = CASES[check][1](m).snapshot()
    assert diagnose(snapshot).checks.get(check) not in ("found", "consequence")
    assert not [reason for reason in snapshot.unchecked.values() if "not understood" in reason]


@pytest.mark.parametrize(
    ("variables", "seen", "warned"),
    [
        ({"GPU_DEVICE_ORDINAL": "5"}, ["gfx1100", "gfx1030"], False),
        ({"HIP_VISIBLE_DEVICES": "1,1,0"}, ["gfx1030", "gfx1100"], False),
        ({"HIP_VISIBLE_DEVICES": "0, 1"}, ["gfx1100"], True),
        ({"CUDA_VISIBLE_DEVICES": "01"}, [], True),
        ({"ROCR_VISIBLE_DEVICES": "0, 1"}, ["gfx1100", "gfx1030"], False),
    ],
)
def test_lists_of_gpus_are_read_as_the_runtime_reads_them(m, variables, seen, warned):
    snapshot = m.linux("7900xtx", "6800xt").env(**variables).snapshot()
    assert [gpu.gfx for gpu in view.visible(snapshot)] == seen
    assert (diagnose(snapshot).checks["gpus-hidden"] == "found") == warned


def test_rocms_pytorch_heeds_cudas_name_for_no_caching(m):
    snapshot = pc(m).env(PYTORCH_NO_CUDA_MEMORY_CACHING="1").snapshot()
    assert diagnose(snapshot).checks["variable-harmful"] == "found"


def test_nodes_that_a_scheduler_withholds(m):
    class Job(Machine):
        def read(self, path, *limit):
            if path == f"{NODES}/1/properties":
                raise PermissionError(errno.EPERM, "Operation not permitted")
            return super().read(path, *limit)

    (finding,) = Job(m.root).linux("mi300x").rocm().torch().blind().diagnosis().findings
    assert finding.id == "device-blocked"
    assert "srun --gpus=1" in finding.fix
