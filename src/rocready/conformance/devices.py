"""Choose what the programs run on, and have a program confirm it."""

import shlex
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from rocready.catalog import local_gpus, resolve_archs
from rocready.conformance.results import Device
from rocready.emulator.library import library_folders
from rocready.errors import InputError
from rocready.report import SILENT, Finding, Progress
from rocready.toolchain import Toolchain, ToolchainUnavailable, ensure_toolchain
from rocready.verify import Run, TargetResult
from rocready.verify.running import Runner, gpu_environment
from rocready.verify.single_file import build_program

_PROBE = Path(__file__).with_name("device.cu")
_OR_EMULATE = "`rocready doctor` says why; --emulate runs them on the CPU instead"


@dataclass(frozen=True)
class Rig:
    """The targets, and how programs are built and started for them."""

    archs: list[str]
    toolchain: Toolchain
    emulate: bool
    timeout: float

    def how(self, command: str, expected: Path | None) -> Run:
        # The programs hold code for the card's own target, which an override would hide.
        return Run(f"unset HSA_OVERRIDE_GFX_VERSION; {command}", expected, emulate=self.emulate, time_limit=0)

    def run(self, how: Run, arch: str, folder: Path) -> tuple[TargetResult, list[Finding]]:
        result = TargetResult(arch, "linked")
        findings = Runner(how, folder, self.toolchain, {}, self.timeout, SILENT).run_all([result])
        return result, [each for each in findings if each.severity == "error"]


def choose_rig(
    archs: str | Iterable[str] | None, *, emulate: bool, timeout: float, offline: bool, progress: Progress
) -> Rig:
    """Unlike `verify`, this never falls back on the emulator, which could be taken for the card."""
    cards = list(dict.fromkeys(local_gpus()))
    names = cards if archs is None and not emulate else [each.gfx for each in resolve_archs(archs)]
    if emulate:
        return Rig(names, ensure_toolchain(offline=offline, progress=progress), True, timeout)
    if not cards:
        raise InputError(f"the Linux driver lists no AMD GPU to run the programs on. {_OR_EMULATE}")
    if missing := [name for name in names if name not in cards]:
        raise InputError(f"this machine has {', '.join(cards)} and no {missing[0]}: add --emulate for that")
    try:
        toolchain = ensure_toolchain(offline=True, progress=progress)  # A fetched one cannot run on a card.
    except ToolchainUnavailable:
        toolchain = None
    if toolchain is None or toolchain.link_only:
        raise InputError("running on the card needs ROCm with its compiler: see `rocready setup --for hip`")
    if any(gpu_environment(name, toolchain) is None for name in names):
        raise InputError(f"you may not open /dev/kfd, so no program can use the card. {_OR_EMULATE}")
    return Rig(names, toolchain, False, timeout)


def identify(rig: Rig, progress: Progress) -> list[Device]:
    """Raises `InputError` unless a kernel runs on each target, on the kind of device that was asked for."""
    program = build_program(_PROBE, rig.toolchain, rig.archs, progress=progress).path
    how = rig.how(f"{shlex.quote(str(program))} > answer", None)
    if rig.emulate:
        library_folders(rig.toolchain, progress)  # Its first build takes long enough to be announced.
    devices = []
    for arch in rig.archs:
        with tempfile.TemporaryDirectory(prefix="rocready-") as scratch:
            if errors := rig.run(how, arch, Path(scratch))[1]:
                raise InputError(
                    f"the simplest kernel does not run, {errors[0].message}\nTry `rocready doctor`."
                )
            lines = Path(scratch, "answer").read_text(errors="replace").splitlines()
        fields = Device.__struct_fields__[1:]
        told = dict(zip(fields, lines[-len(fields) :], strict=True))
        device = msgspec.convert({"arch": arch, **told}, Device, strict=False)
        if device.ran_on == "emulator" and not rig.emulate:
            raise InputError("programs here load the emulator in place of ROCm: run this in a new terminal")
        if device.target_id.partition(":")[0] != arch:
            raise InputError(
                f"programs for {arch} get {device.target_id}: unset HIP_VISIBLE_DEVICES and its like"
            )
        devices.append(device)
    return devices
