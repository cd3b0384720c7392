"""The GPUs as Linux shows them: on the PCI bus, and as the compute driver's nodes."""

import posixpath
import re

from rocready.catalog import gfx_from_kfd
from rocready.machine.host import Host, Unavailable
from rocready.machine.identity import named_adapter, named_gpu
from rocready.machine.snapshot import AMD, Adapter, Gpu, Holder, Snapshot
from rocready.machine.text import decoded, integer

_KFD = ("/sys/class/kfd/kfd", "/sys/devices/virtual/kfd/kfd")
_DISPLAY, _ACCELERATOR = 0x03, 0x12
_VRAM_HEAPS = (1, 2)


def probe(host: Host, found: Snapshot) -> None:
    found.adapters = _adapters(host)
    kfd = _kfd(host)
    found.driver.topology = kfd is not None
    garbled = []
    for node in sorted(filter(str.isdecimal, host.names(f"{kfd}/topology/nodes") if kfd else []), key=int):
        folder = f"{kfd}/topology/nodes/{node}"
        try:
            properties = _properties(decoded(host.read(f"{folder}/properties")))
        except PermissionError:
            found.driver.hidden_nodes += 1
            continue
        except OSError:
            properties = {}
        if properties.get("simd_count", properties.get("gfx_target_version")):
            found.gpus.append(_gpu(host, folder, int(node), properties, found.adapters))
        elif not properties.keys() & {"simd_count", "cpu_cores_count"}:
            garbled.append(node)
    if garbled:
        reason = f"the driver's description of node {', '.join(garbled[:8])} cannot be read"
        found.unchecked["some gpus" if found.gpus else "gpus"] = reason
    if host.live and not kfd and not host.names("/sys/bus/pci/devices") and host.exists("/dev/kfd"):
        from rocready.machine.probes.runtime import gpus_from_tools

        found.gpus = gpus_from_tools(host)  # A sandbox that passes the device on, but not /sys.


def holders(host: Host, found: Snapshot) -> None:
    kfd = _kfd(host)
    if kfd is None:
        return
    if found.system.container:
        # The driver lists the host's process numbers, which mean other processes in here.
        raise Unavailable("a container cannot see the host's")
    for pid in filter(str.isdecimal, host.names(f"{kfd}/proc")):
        held = sum(host.number(path) or 0 for path in host.glob(f"{kfd}/proc/{pid}", "vram_*"))
        if not held:
            continue
        holder = Holder(pid=int(pid), vram_bytes=held)
        if match := re.match(r"\d+ \((.*)\) (\S) (\d+)", host.text(f"/proc/{pid}/stat")):
            service = re.search(
                r"\.service$|docker|libpod|kubepods", host.text(f"/proc/{pid}/cgroup"), re.MULTILINE
            )
            holder.name, holder.state = match[1], "running"
            if match[2] == "T":
                holder.state = "stopped"
            elif match[2] == "Z":
                holder.state = "zombie"
            elif match[3] == "1" and not service:
                holder.state = "orphan"
        found.holders.append(holder)


def _kfd(host: Host) -> str | None:
    return next((folder for folder in _KFD if host.exists(f"{folder}/topology")), None)


def _properties(text: str) -> dict[str, int]:
    pairs = re.findall(r"^[ \t]*(\w+)[ \t]+(\d{1,18})[ \t]*$", text, re.MULTILINE | re.ASCII)
    return {key: int(value) for key, value in pairs}


def _gpu(host: Host, folder: str, node: int, properties: dict[str, int], adapters: list[Adapter]) -> Gpu:
    gpu = Gpu(name="", node=node, device_id=properties.get("device_id") or None)
    gpu.gfx = gfx_from_kfd(properties.get("gfx_target_version", 0) % 10**6)
    gpu.render_minor = properties.get("drm_render_minor") or None
    gpu.firmware = properties.get("fw_version")
    if properties.get("simd_per_cu"):
        gpu.compute_units = properties.get("simd_count", 0) // properties["simd_per_cu"]
    if location := properties.get("location_id"):
        # The function's bits count the partitions of one card; one version of the driver used bits 28 to 31.
        bus, slot = location >> 8 & 255, location >> 3 & 31
        gpu.address = f"{properties.get('domain', 0):04x}:{bus:02x}:{slot:02x}.0"
    banks = [_properties(host.text(path)) for path in host.glob(folder, "mem_banks/*/properties")]
    vram = sum(bank.get("size_in_bytes", 0) for bank in banks if bank.get("heap_type") in _VRAM_HEAPS)
    gpu.vram_bytes = vram or properties.get("local_mem_size") or None
    same = [adapter for adapter in adapters if adapter.device_id == gpu.device_id]
    exact = [adapter for adapter in same if (adapter.address or "")[:-1] == (gpu.address or "?")[:-1]]
    if len(revisions := {adapter.revision for adapter in exact or same}) == 1:
        gpu.revision = revisions.pop()
    return named_gpu(gpu)


def _adapters(host: Host) -> list[Adapter]:
    folders = {host.real(path): path for path in host.glob("/sys/bus/pci/devices", "*")}
    adapters = list(filter(None, (_adapter(host, real, path) for real, path in folders.items())))
    if not adapters:
        cards = [path for path in host.glob("/sys/class/drm", "card*/device") if re.search(r"card\d+/", path)]
        reals = dict.fromkeys(map(host.real, cards or host.glob("/sys/class/drm", "renderD*/device")))
        adapters = list(filter(None, (_adapter(host, real, real) for real in reals)))
    return adapters


def _adapter(host: Host, folder: str, listed_as: str) -> Adapter | None:
    kind = host.number(f"{folder}/class", 16)
    if kind is not None and kind >> 16 not in (_DISPLAY, _ACCELERATOR):
        return None
    vendor, device = host.number(f"{folder}/vendor", 16), host.number(f"{folder}/device", 16)
    if vendor is None or device is None or (vendor != AMD and (kind or 0) >> 16 != _DISPLAY):
        return None
    event = dict(re.findall(r"^(\w+)=(.*)", host.text(f"{folder}/uevent"), re.MULTILINE))
    name = posixpath.basename(listed_as)
    adapter = Adapter(
        vendor=vendor,
        device_id=device,
        revision=host.number(f"{folder}/revision", 16),
        address=name if ":" in name else event.get("PCI_SLOT_NAME"),
        driver=posixpath.basename(host.link(f"{folder}/driver") or "") or event.get("DRIVER"),
    )
    if vendor != AMD:
        return adapter
    named_adapter(adapter)
    if kind is None and adapter.gfx is None:
        return None  # It may be the card's sound function.
    adapter.power_level = host.text(f"{folder}/power_dpm_force_performance_level")[:40] or None
    if adapter.power_level == "manual":
        active = re.search(r"([A-Z0-9_]{4,})[ \t]*\*", host.text(f"{folder}/pp_power_profile_mode", 1 << 14))
        adapter.power_profile = active[1] if active else None
    adapter.vram_bytes = host.number(f"{folder}/mem_info_vram_total")
    adapter.vram_used_bytes = host.number(f"{folder}/mem_info_vram_used")
    adapter.mes_firmware = host.number(f"{folder}/fw_version/mes_fw_version", 16)
    adapter.iommu = host.text(f"{folder}/iommu_group/type")[:20] or None
    if errors := re.search(r"^ue: (\d+)", host.text(f"{folder}/ras/umc_err_count"), re.MULTILINE):
        adapter.uncorrectable_errors = integer(errors[1])
    # A card has bridges of its own, and only the outermost link leads to the slot.
    port = folder
    while host.number(f"{posixpath.dirname(port)}/vendor", 16) == AMD and port != "/":
        port = posixpath.dirname(port)
    adapter.link_width = host.number(f"{port}/current_link_width")
    adapter.max_link_width = host.number(f"{port}/max_link_width")
    return adapter
