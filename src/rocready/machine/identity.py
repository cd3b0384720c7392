"""Give a device its name and its target, from the catalogue."""

from rocready import catalog
from rocready.machine.snapshot import Adapter, Gpu


def named_gpu(gpu: Gpu) -> Gpu:
    """Fill in what `gpu` lacks. What the device says of itself stands."""
    device = catalog.pci_device(gpu.device_id, gpu.revision) if gpu.device_id else None
    if device and gpu.gfx in (None, device.gfx):
        gpu.gfx = device.gfx
        # One id can cover several products, which differ in their compute units and memory.
        fitting = [card for card in device.cards if card.compute_units == gpu.compute_units]
        if len(fitting) > 1 and gpu.vram_bytes:
            fitting = [card for card in fitting if card.vram_gib == round(gpu.vram_bytes / 2**30)]
        sure = gpu.compute_units and len(device.cards) > 1 and len(fitting) == 1
        gpu.name = _bare(gpu.name) or (fitting[0].name if sure else device.name)
    gpu.name = _bare(gpu.name) or (device.name if device else _unnamed(gpu.device_id))
    gpu.integrated = gpu.integrated or catalog.only_integrated(gpu.gfx)
    gpu.integrated = gpu.integrated or bool(device and device.integrated)
    return gpu


def named_adapter(adapter: Adapter, name: str = "") -> Adapter:
    gpu = named_gpu(Gpu(name=name, device_id=adapter.device_id, revision=adapter.revision))
    adapter.name, adapter.gfx, adapter.integrated = gpu.name, gpu.gfx, gpu.integrated
    return adapter


def gpu_of(adapter: Adapter) -> Gpu:
    """The adapter as a GPU, where no compute driver describes it."""
    return Gpu(
        name=adapter.name or _unnamed(adapter.device_id),
        gfx=adapter.gfx,
        device_id=adapter.device_id,
        revision=adapter.revision,
        address=adapter.address,
        integrated=adapter.integrated,
    )


def _bare(name: str) -> str:
    return name.replace("(TM)", "").strip().removeprefix("AMD ").removeprefix("N/A")[:100]


def _unnamed(device_id: int | None) -> str:
    return f"AMD GPU 1002:{device_id:04x}" if device_id else "AMD GPU"
