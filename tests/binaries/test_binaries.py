import os
import random
import struct
import zlib

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from rocready.binaries import Contents, examine, gpu_targets, target_ids
from rocready.errors import InputError
from rocready.process import run
from support.binaries import bundle, code_object, dll, kpack, kpack_reference, library

# No HIP headers, which makes each compile take milliseconds.
KERNEL = """
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, decltype(sizeof 0), void *);
static __attribute__((global, used)) void kernel(int *x) { *x = 1; }
"""
BOTH = ["gfx1100", "gfx90a"]
SCRIPT = """
set -e
hip() { "$HIPCXX" -nogpuinc -nogpulib -O1 "$@"; }
both="--offload-arch=gfx90a:xnack+ --offload-arch=gfx90a:xnack- --offload-arch=gfx1100"
hip $both -c k.hip -fPIC -o both.o
hip $both -c k.hip -fgpu-rdc -o rdc.o
hip $both -c k.hip --offload-new-driver -fgpu-rdc -o new-driver.o
hip $both -c k.hip --offload-device-only -o plain.hipfb
hip $both -c k.hip --offload-device-only --offload-compress -o v3.hipfb
COMPRESSED_BUNDLE_FORMAT_VERSION=2 hip --offload-arch=gfx942 -c k.hip --offload-compress -fPIC -o v2.o
hip --offload-arch=gfx1201 -c k.hip --offload-compress -fPIC -o v3.o
device() { hip --offload-arch=$1 -c k.hip --offload-device-only --no-gpu-bundle-output -o $2; }
device gfx90a:sramecc-:xnack+ modes.hsaco
device gfx1151 bare.hsaco
device gfx10-3-generic generic.hsaco
hip --offload-arch=gfx942 -c k.hip --offload-host-only -o host-only.o
hip $both -c k.hip --target=x86_64-pc-windows-msvc -o windows.obj
printf 'LIBRARY amdhip64_6.dll\\nEXPORTS\\nhipLaunchKernel\\n' > hip.def
"$TOOLS/llvm-dlltool" -m i386:x86-64 -d hip.def -l hip.lib
dll() { "$TOOLS/lld-link" /dll /noentry /force:unresolved /nodefaultlib windows.obj hip.lib "$@"; }
dll /out:windows.dll
dll /delayload:amdhip64_6.dll /out:delayed.dll
hip $both -fgpu-rdc --hip-link --emit-static-lib rdc.o -o device-linked.a
g++ -c main.cpp
g++ main.o both.o -L"$ROCM_PATH/lib" -lamdhip64 -s -o app
g++ -shared v2.o both.o v3.o -Wl,-soname,libmixed.so.4 -o mixed.so
ld -r -b binary bare.hsaco v3.hipfb -o data.o
g++ main.o data.o -z noexecstack -o embeds
g++ main.o -o mentions
ar rc lib.a main.o rdc.o v2.o
ar rcT thin.a main.o v3.o
"$TOOLS/llvm-ar" rc --format=bsd bsd.a both.o
objcopy --only-keep-debug mixed.so mixed.debug
objcopy --add-section .nv_fatbin=main.cpp main.o nvidia.o
"""
EXPECTED = {
    "both.o": Contents("object", BOTH),
    "rdc.o": Contents("object", BOTH),
    "new-driver.o": Contents("object", BOTH),
    "plain.hipfb": Contents("bundle", BOTH),
    "v3.hipfb": Contents("bundle", BOTH),
    "v2.o": Contents("object", ["gfx942"]),
    "bare.hsaco": Contents("code-object", ["gfx1151"]),
    "generic.hsaco": Contents("code-object", ["gfx10-3-generic"]),
    "host-only.o": Contents("object"),
    "windows.obj": Contents("object", BOTH),
    "windows.dll": Contents("linked", BOTH),
    "app": Contents("linked", BOTH),
    "mixed.so": Contents("linked", ["gfx1100", "gfx1201", "gfx90a", "gfx942"]),
    "embeds": Contents("linked"),
    "mentions": Contents("linked"),
    "lib.a": Contents("archive", [*BOTH, "gfx942"]),
    "thin.a": Contents("archive", ["gfx1201"]),
    "device-linked.a": Contents("archive", BOTH),
    "bsd.a": Contents("archive", BOTH),
    "mixed.debug": Contents("linked"),
    "nvidia.o": Contents("object", nvidia=True),
    "main.cpp": Contents(),
}


@pytest.fixture(scope="module")
def built(toolchain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("binaries")
    (folder / "k.hip").write_text(KERNEL)
    mention = "__CLANG_OFFLOAD_BUNDLE__hipv4-amdgcn-amd-amdhsa--gfx908"
    (folder / "main.cpp").write_text(f'const char *text = "{mention}"; int main() {{}}')
    done = run(SCRIPT, cwd=folder, env={**toolchain.environment([]), "TOOLS": str(toolchain.clang.parent)})
    assert done.ok, done.text
    return folder


def examine_bytes(folder, data, **options):
    (folder / "sample").write_bytes(data)
    return examine(folder / "sample", **options)


@pytest.mark.parametrize("name", EXPECTED)
def test_real_compiler_output(built, name):
    assert examine(built / name) == EXPECTED[name]


@pytest.mark.parametrize("name", ["both.o", "rdc.o", "new-driver.o", "v3.hipfb", "windows.dll"])
def test_features_are_kept(built, name):
    [unit] = examine(built / name).units
    assert sorted(map(str, unit)) == ["gfx1100", "gfx90a:xnack+", "gfx90a:xnack-"]


def test_an_offload_binary_of_version_2_has_several_images(tmp_path):
    """Laid out as in LLVM's OffloadBinary.h. The last entry has metadata alone."""
    images = [(b"gfx942", b"code"), (b"gfx1100", b"code"), (b"gfx90a", b"")]
    start, entries, tables = 32 + 40 * len(images), b"", b""
    for arch, image in images:
        at = start + len(tables)
        entries += struct.pack("<HHIQQQQ", 2, 4, not image, at, 1, at + 29 + len(arch), len(image))
        tables += struct.pack("<QQQ", at + 24, at + 29, len(arch)) + b"arch\0" + arch + image
    header = b"\x10\xff\x10\xad" + struct.pack("<IQQQ", 2, start + len(tables), 32, len(images))
    (tmp_path / "sample").write_bytes(header + entries + tables)
    assert gpu_targets(tmp_path / "sample") == ["gfx1100", "gfx942"]


def test_features_of_a_code_object(built):
    assert list(map(str, examine(built / "modes.hsaco").ids)) == ["gfx90a:sramecc-:xnack+"]


def test_names_for_the_loader(built):
    assert examine(built / "windows.dll").needs == examine(built / "delayed.dll").needs == ["amdhip64_6.dll"]
    assert examine(built / "app").needs[0].startswith("libamdhip64.so")
    assert examine(built / "mixed.so").soname == "libmixed.so.4"


def test_code_in_a_programs_data(built):
    assert target_ids.gfx_names(examine(built / "embeds", embedded=True).embedded) == [
        *sorted([*BOTH, "gfx1151"])
    ]
    assert examine(built / "mentions", embedded=True).embedded == set()


def test_table_of_processors_agrees_with_the_compiler(toolchain, tmp_path):
    listed = run([toolchain.clang, "--target=amdgcn-amd-amdhsa", "--print-supported-cpus"]).text
    names = [name for name in listed.split() if name.startswith("gfx")]
    assert len(names) > 40
    for name in names:
        assemble = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={name}", "--amdhsa-code-object-version=6"]
        run([toolchain.clang.with_name("llvm-mc"), *assemble, "-filetype=obj", "-o", tmp_path / name])
        assert gpu_targets(tmp_path / name) == [name]


def test_target_newer_than_the_table_is_named_by_its_metadata(built):
    code = bytearray((built / "bare.hsaco").read_bytes().replace(b"--gfx1151", b"--gfx1999"))
    code[48] = 0xFE
    assert examine_bytes(built, code).targets == ["gfx1999"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hip-amdgcn-amd-amdhsa-gfx906", "gfx906"),
        ("hipv4-amdgcn-amd-amdhsa-unknown-gfx942:xnack-:sramecc+", "gfx942:sramecc+:xnack-"),
        ("openmp-amdgcn-amd-amdhsa--gfx9-4-generic:xnack+", "gfx9-4-generic:xnack+"),
        ("hipv4-amdgpu11.03-amd-amdhsa--gfx1103", "gfx1103"),
        ("hipv4-amdgpu9.0a-amd-amdhsa--", "gfx90a"),
        ("hipv4-amdgpu9.4-amd-amdhsa--", "gfx9-4-generic"),
        ("hipv4-amdgpu11-amd-amdhsa--", "gfx11-generic"),
        ("hip-spirv64-amd-amdhsa--amdgcnspirv", "amdgcnspirv"),
        ("host-x86_64-unknown-linux-gnu-", "None"),
        ("hip-nvptx64-nvidia-cuda--sm_80", "None"),
        ("gfx942\x1b[2J", "None"),
    ],
)
def test_target_ids(text, expected):
    assert str(target_ids.parse(text)) == expected


def test_empty_entry_is_not_code_and_an_image_is_not_searched(tmp_path):
    found = examine_bytes(tmp_path, bundle(gfx942=b"", gfx1100=bundle(gfx908=b"x")))
    assert found == Contents("bundle", ["gfx1100"])


@pytest.mark.parametrize(("method", "compress"), [(0, zlib.compress), (1, zstandard.compress)])
def test_first_compressed_format_has_no_size_field(tmp_path, method, compress):
    def packed(plain):
        return b"CCOB" + struct.pack("<HHIQ", 1, method, len(plain), 0) + compress(plain)

    noise = random.Random(0).randbytes(1 << 19)  # Stored as it is, false start of a bundle and all.
    data = packed(bundle(gfx906=noise + b"CCOB" + noise[::-1])) + bytes(9) + packed(bundle(gfx1030=b"y"))
    assert examine_bytes(tmp_path, data) == Contents("bundle", ["gfx1030", "gfx906"])


def test_version_3_code_object_is_named_by_its_header(built):
    code = bytearray((built / "bare.hsaco").read_bytes().replace(b"amdhsa.target", b"amdhsa.unused"))
    code[48] = 0x2F
    assert examine_bytes(built, code).targets == ["gfx906"]


def test_huge_claimed_sizes_are_not_believed(tmp_path):
    endless = b"__CLANG_OFFLOAD_BUNDLE__" + b"\xff" * 8 + bytes(1 << 16)
    packed = zstandard.compress(endless + bytes(1 << 26))
    bomb = b"CCOB" + struct.pack("<HHQQQ", 3, 1, 32 + len(packed), 1 << 60, 0) + packed
    start = zstandard.compress(bundle(gfx942=random.Random(0).randbytes(1 << 20)))[: 1 << 19]
    unfinished = b"CCOB" + struct.pack("<HHQQQ", 3, 1, 1 << 21, 1 << 21, 0) + start + bytes(1 << 21)
    for data in (endless, bomb, unfinished):
        assert examine_bytes(tmp_path, data) == Contents("bundle", damaged=True)


def test_other_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert gpu_targets(tmp_path / "pipe") == gpu_targets(tmp_path) == []
    for data in (b"", b"MZ is how this text starts", b"\x7fELF"):
        assert examine_bytes(tmp_path, data) == Contents()
    with pytest.raises(InputError, match="cannot read"):
        gpu_targets(tmp_path / "missing")


@settings(max_examples=300)
@given(name=st.sampled_from(sorted(EXPECTED)), share=st.floats(0, 1))
def test_cut_file_claims_nothing_new(built, name, share):
    whole = (built / name).read_bytes()
    assert set(examine_bytes(built, whole[: int(share * len(whole))]).targets) <= set(EXPECTED[name].targets)


def test_cut_image_is_not_counted(built):
    assert examine_bytes(built, (built / "plain.hipfb").read_bytes()[:-1]) == Contents("bundle", damaged=True)


# Sizes and offsets sit near the start of a file, and in the section table at its end.
PLACES = st.integers(0, 400) | st.integers(-2000, -1) | st.integers(0, 1 << 16)
VALUES = st.sampled_from([b"\xff" * 8, bytes(8), b"\xff\xff\xff\x7f", b"-1"]) | st.binary(
    min_size=1, max_size=8
)

# In these, nearly every byte is part of a table.
SMALL = {
    "kpack": kpack({"lib/a.so#0": ["gfx942:xnack-", "gfx1100"]}),
    "marked": library(rocm_kpack_ref=kpack_reference("a", "@GFXARCH@.kpack"), needs=["b"], soname="a"),
    "imports": dll("gfx1103", needs=["amdhip64.dll"]),
    "embedding": library(rodata=code_object("gfx1100") + bundle(gfx942=b"x")),
}


@settings(max_examples=600)
@given(name=st.sampled_from([*EXPECTED, *SMALL]), edits=st.lists(st.tuples(PLACES, VALUES), max_size=8))
def test_corrupt_file_gives_an_answer(built, name, edits):
    data = bytearray(SMALL.get(name) or (built / name).read_bytes())
    for place, value in edits:
        data[place % len(data) : place % len(data) + len(value)] = value
    targets = examine_bytes(built, data, embedded=True).targets
    assert targets == sorted(set(targets)) and all(target.startswith("gfx") for target in targets)
