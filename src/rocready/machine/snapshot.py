"""Everything that the probes learn about one machine. Checks read nothing else.

`None` means that a fact is unknown, and a check must not take it for either answer. Fields may be added,
with a default; `FORMAT` rises only when one changes its meaning.
"""

from typing import Annotated, Literal

import msgspec

FORMAT = 1
AMD, NVIDIA = 0x1002, 0x10DE
ENVIRONMENT = "<environment>"
"""What a saved snapshot has in place of the path of a virtual environment."""
PROBES = (
    "system",
    "variables",
    "gpus",
    "devices",
    "user",
    "windows",
    "driver",
    "kernel log",
    "processes",
    "settings",
    "packages",
    "rocm",
    "wsl",
    "python",
    "rocblas",
    "runtime",
    "torch",
)

Platform = Literal["linux", "wsl1", "wsl2", "windows", "other"]
Gfx = Annotated[str, msgspec.Meta(pattern=r"^gfx[0-9]{1,2}[0-9a-f]{2}\Z")]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
TorchBuild = Literal["rocm", "cuda", "cpu"]


class Facts(msgspec.Struct, kw_only=True, omit_defaults=True):
    pass


class System(Facts, kw_only=True):
    platform: Platform = "linux"
    container: str | None = None
    """`docker`, `podman`, `kubernetes` and so on; `None` outside a container."""
    name: str = ""
    distro: str = ""
    """`ID` in os-release."""
    distro_like: list[str] = []
    version: str = ""
    """`VERSION_ID` in os-release, or the build of Windows."""
    kernel: str = ""
    kernel_options: list[str] = []
    """The boot options that concern a GPU."""
    glibc: str | None = None
    shm_bytes: Count | None = None
    numa_balancing: bool | None = None
    selinux_enforcing: bool | None = None
    cxx_headers: bool | None = None
    missing_libraries: list[str] = []
    """System libraries that ROCm needs and the loader does not know."""
    repositories: list[str] = []
    """The addresses of AMD's package repositories that are switched on."""
    broken_packages: list[str] = []
    opencl_drivers: dict[str, bool] | None = None
    """Each registered OpenCL library, and whether it exists."""


class Gpu(Facts, kw_only=True, omit_defaults=False):
    """One compute node: a card, or one partition of a card."""

    name: str
    gfx: Gfx | None = None
    """The chip's own target, whatever an override makes the runtime report."""
    node: Count | None = None
    device_id: Count | None = None
    revision: Count | None = None
    address: str | None = None
    integrated: bool = False
    compute_units: int | None = None
    vram_bytes: Count | None = None
    render_minor: int | None = None
    firmware: int | None = None


class Adapter(Facts, kw_only=True):
    """A display controller or accelerator of any vendor, as the bus shows it."""

    vendor: int
    device_id: Count
    revision: Count | None = None
    address: str | None = None
    name: str | None = None
    gfx: Gfx | None = None
    integrated: bool = False
    driver: str | None = None
    driver_version: str | None = None
    driver_date: str | None = None
    problem_code: int | None = None
    """Device Manager's code on Windows."""
    power_level: str | None = None
    power_profile: str | None = None
    iommu: str | None = None
    """The kind of its IOMMU group: `identity` passes addresses through, `DMA` translates them."""
    link_width: int | None = None
    max_link_width: int | None = None
    vram_bytes: Count | None = None
    vram_used_bytes: Count | None = None
    mes_firmware: int | None = None
    uncorrectable_errors: int | None = None


class DeviceFile(Facts, kw_only=True):
    path: str
    access: Literal["ok", "denied", "blocked", "failed", "unknown"] = "unknown"
    """`denied` by its mode, `blocked` by a cgroup or a security module, or the driver `failed` to open it."""
    error: str | None = None
    gid: int | None = None
    group: str | None = None
    mode: int | None = None


class User(Facts, kw_only=True):
    root: bool = False
    gids: list[int] = []
    """The groups of this process."""
    configured_gids: list[int] = []
    """The groups that the next login will have."""


class Dkms(Facts, kw_only=True):
    version: str
    kernels: list[str] = []
    """The kernels that the module is built for."""
    build_error: str | None = None


class Driver(Facts, kw_only=True):
    """The Linux kernel's side."""

    loaded: bool | None = None
    version: str | None = None
    """Only AMD's own driver has one; the kernel's has none."""
    module_installed: bool | None = None
    blacklisted_in: list[str] = []
    dkms: list[Dkms] = []
    kernel_headers: bool | None = None
    secure_boot: bool | None = None
    key_enrolled: bool | None = None
    topology: bool = False
    hidden_nodes: int = 0
    """Nodes that are listed but cannot be read, such as the GPUs that a container was not given."""
    nvidia_loaded: bool = False
    log: list[str] | None = None
    """The kernel's messages about GPU faults."""


class Wsl(Facts, kw_only=True):
    dxcore: bool | None = None
    rocdxg: str | None = None
    rocdxg_linked: bool | None = None


class Windows(Facts, kw_only=True):
    adrenalin: str | None = None
    msvc_runtime: str | None = None
    """Its version; empty if it is not installed."""
    system32_libraries: list[str] = []
    """ROCm libraries in System32 that the display driver does not put there."""
    smart_app_control: bool | None = None


class Rocm(Facts, kw_only=True):
    """An installation outside Python: packages, a tarball or the HIP SDK."""

    path: str
    version: str | None = None
    default: bool = False
    on_path: bool | None = None
    on_library_path: bool = False
    has_compiler: bool = False
    runtime: str | None = None
    """The file name of its HIP runtime."""
    has_opencl: bool = False
    has_miopen: bool = False


class Rocblas(Facts, kw_only=True):
    """One copy of rocBLAS."""

    host: str
    """What it belongs to: `ROCm`, `HIP SDK`, `PyTorch`, `Ollama`, `LM Studio`, or `other`."""
    binary: str
    kernels: str | None = None
    """The kernel folder, if it exists."""
    targets: list[str] = []
    """The targets that the kernel folder serves."""
    misplaced: str | None = None
    """A folder next to the right one that holds kernel files, where rocBLAS does not look."""
    binary_targets: list[str] | None = None
    """The targets compiled into the binary; read only where a pack may have been installed."""
    sdk: str | None = None
    """The ROCm or HIP SDK version of the host, as far as it shows."""
    runtime_needed: str | None = None
    """On Windows, the HIP runtime that the binary imports."""
    runtime_of_host: str | None = None
    hipblaslt_targets: list[str] | None = None
    vulkan: bool = False
    """Its program is set to use Vulkan, which needs no rocBLAS."""
    loaded: bool = False
    """Whether this is the copy that PyTorch loads, or without PyTorch the one that the loader finds."""


class Torch(Facts, kw_only=True):
    """What the installed files say, without importing them."""

    version: str
    build: TorchBuild
    path: str = ""
    hip: str | None = None
    bundles_runtime: bool = False
    wsl_runtime: bool | None = None
    """Whether the bundled HSA runtime can reach a GPU under WSL."""
    executable_stack: list[str] = []
    empty_kernel_packs: list[str] = []
    kernel_packs: list[str] | None = None
    """The targets that AMD's device wheels have added; `None` for a build that has no use for them."""
    runtime_needed: str | None = None
    """The HIP runtime that it links to, such as `libamdhip64.so.6`."""


class TorchRun(Facts, kw_only=True):
    """What happened when PyTorch was imported and asked for a matrix product."""

    stage: Literal["import", "devices", "product", "done"] = "import"
    """The step that it had reached."""
    outcome: Literal["ok", "error", "crash", "hang", "wrong"] = "ok"
    detail: str = ""
    targets: list[str] | None = None
    devices: list[str] | None = None
    """The target that the runtime reports for each visible GPU."""
    device: Count | None = None
    libraries: list[str] = []
    """The ROCm libraries in the process."""


class Python(Facts, kw_only=True):
    executable: str
    version: str = ""
    prefix: str = ""
    virtual: bool = False
    packages: dict[str, str] = {}
    """Those that concern a GPU, by normalised name."""
    torch: Torch | None = None
    run: TorchRun | None = None


class Holder(Facts, kw_only=True):
    """A process that holds GPU memory."""

    pid: int
    name: str = ""
    vram_bytes: Count = 0
    state: Literal["running", "stopped", "zombie", "orphan", "unknown"] = "unknown"


class Snapshot(Facts, kw_only=True, omit_defaults=False):
    format: int = FORMAT
    label: str = ""
    """Tells machines apart in a comparison. It is given on loading, and not saved."""
    taken: str = ""
    system: System = msgspec.field(default_factory=System)
    user: User | None = None
    gpus: list[Gpu] = []
    adapters: list[Adapter] = []
    devices: list[DeviceFile] = []
    driver: Driver = msgspec.field(default_factory=Driver)
    wsl: Wsl | None = None
    windows: Windows | None = None
    environment: dict[str, str] = {}
    """The variables that concern a GPU."""
    set_in: dict[str, str] = {}
    """The start-up file and line that sets each of them, where one was found."""
    missing_paths: list[str] = []
    """Those of them that name a folder that does not exist."""
    library_path: dict[str, str] = {}
    """The folder that `LD_LIBRARY_PATH` gives for each of the GPU libraries that it leads to."""
    rocm: list[Rocm] = []
    rocblas: list[Rocblas] = []
    runtime_error: str | None = None
    """What `rocminfo` or `hipInfo` printed when it failed."""
    python: Python | None = None
    holders: list[Holder] = []
    unchecked: dict[str, str] = {}
    """Each probe that gave no answer, and why."""

    @property
    def amd_adapters(self) -> list[Adapter]:
        return [adapter for adapter in self.adapters if adapter.vendor == AMD]
