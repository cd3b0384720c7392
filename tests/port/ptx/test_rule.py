"""What a port makes of inline assembly. The meaning of the translations is checked in test_conformance.py."""

import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocready.port import port
from rocready.port.project import Project
from rocready.port.rules import inline_ptx
from rocready.port.rules.context import Context
from rocready.port.text import Edit
from support.projects import CONFORMANCE, found, port_files, write

BREV = 'asm("brev.b32 %0, %1;" : "=r"(a) : "r"(b));'
WGMMA = 'asm volatile("wgmma.fence.sync.aligned;");'
INCLUDE = "#ifdef __HIP__\n#include <hip_compat/ptx.h>\n#endif\n"


def device(body, before=""):
    return f"{before}__device__ void f(int a, int b) {{\n{body}\n}}\n"


def apply(root, files):
    """The text of each file after the rule, and its findings."""
    project = Project(write(root, {path: text.encode() for path, text in files.items()}))
    context, texts, findings = Context(project, []), {}, []
    for path, source in project.sources.items():
        results = list(inline_ptx.translate(source, context))
        texts[path] = source.edited(each for each in results if isinstance(each, Edit)).decode()
        findings += [each for each in results if not isinstance(each, Edit)]
    return texts, findings


def apply_one(root, text):
    texts, findings = apply(root, {"a.cu": text})
    return texts["a.cu"], findings


def test_the_translation_stands_beside_the_original(tmp_path):
    text, findings = apply_one(tmp_path, device(f"  {BREV}  // why\n  {BREV}", "// Title\n"))
    line = "  a = hip_ptx::brev<uint32_t>(b);"
    body = f"#ifdef HIP_COMPAT_PTX\n{line}  // why\n{line}\n#else\n  {BREV}  // why\n  {BREV}\n#endif"
    assert (text, findings) == (device(body, "// Title\n" + INCLUDE), [])


@pytest.mark.parametrize("path", sorted(CONFORMANCE.glob("ptx-*.cu")), ids=lambda path: path.stem)
def test_nvcc_sees_what_it_saw_before_and_a_second_port_changes_nothing(tmp_path, path):
    def preprocessed(text):
        text = re.sub(r"(?m)^#include.*|__LINE__", "", text)
        return subprocess.run(
            ["cpp", "-P", "-xc++"], input=text, capture_output=True, text=True, check=True
        ).stdout.split()

    original = path.read_text()
    ported, findings = apply_one(tmp_path, original)
    assert "hip_ptx::" in ported
    assert [each for each in findings if each.id == "inline-ptx"] == []
    assert preprocessed(ported) == preprocessed(original)
    assert apply_one(tmp_path, ported) == (ported, [])


@pytest.mark.parametrize(
    "text",
    [
        'void f(int a) { asm volatile("rdtsc; mov %%eax, %0" : "=r"(a)); asm("pause"); }',
        'void f(int a) { asm volatile("" : "+r"(a) : : "memory"); }',
        'void f() { asm("vadd.f32 q0, q1, q2; add.w r0, r1; add.4s v0, v1, v2; fence.i; dmb ish"); }',
        'void f() asm("symbol");',
        '#define MOVE(suffix, a) asm("mov" #suffix " %0, %%eax;" :: "r"(a))\nvoid f() { MOVE(l, 1); }',
        device('asm volatile("" ::: "memory"); asm("// marker");'),
        device('asm volatile("s_waitcnt vmcnt(0);"); asm("v_mov_b32 %0, %1" : "=v"(a) : "v"(b));'),
        device('if (false) asm("chain too long");'),
        device(f'// {BREV}\n/* {WGMMA} */ const char *s = R"x({BREV})x";'),
        device(f"#if 0\n{WGMMA}\n#endif"),
        device(f"#ifdef __HIP_PLATFORM_AMD__\na = 1;\n#else\n{WGMMA}\n#endif"),
        device(f"#if __CUDA_ARCH__ < 350\n{BREV}\n#endif"),
    ],
)
def test_other_assembly_is_left_alone(tmp_path, text):
    assert apply_one(tmp_path, text) == (text, [])


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (WGMMA, "wgmma.fence.sync.aligned has no translation: AMD GPUs have no such unit"),
        ('asm("frob.u32 %0;" : "=r"(a));', "frob.u32 has no translation"),
        ('asm("add.frob.u32 %0, %0, 1;" : "+r"(a));', "add.frob.u32 has no translation"),
        ('asm("add.u32 %0, %0, 1; tex.1d.v4.u32.s32 {%0}, [t, {%0}];" : "+r"(a));', "tex.1d.v4.u32.s32"),
        ('asm("ld.shared::cluster.u32 %0, [%0];" : "+r"(a));', "no clusters"),
        ('asm("add.u32 %0, %0;" : "+r"(a));', "wrong number of operands"),
        ('asm("add.u64 %0, %0, 1;" : "+r"(a));', ".u64 operand cannot be in a .b32 register"),
        ('asm("mov.u32 %0, %%pm0;" : "=r"(a));', "%pm0 is not"),
        ('asm("mov.u32 %0, %2;" : "=r"(a) : "r"(b));', "%2 is not"),
        ('asm("@p mov.u32 %0, 1;" : "=r"(a));', "p is not"),
        ('asm("ld.v2.u32 {%0}, [%0];" : "+r"(a));', "vector of 2"),
        ('asm("vadd.u32.u32.u32.sat %0, %0, %0;" : "+r"(a));', "vadd.u32.u32.u32.sat has no"),
        ('asm("vadd.u32.u32.u32 %0.b1, %0, %0, %0;" : "+r"(a));', "%0.b1 is not"),
        ('asm("bra AWAY;");', "label is not in the same"),
        ('asm("exit;");', "only by returning from its kernel"),
        ('asm("mov.u32 %0, %1;" : "=r"(a) : "C"(b));', 'constraint "C"'),
        ('asm(FROM_ELSEWHERE " %0;" : "=r"(a));', "FROM_ELSEWHERE, which the project does not define"),
        ('asm("brev.b32 %0, %0;"\n#pragma x\n: "+r"(a));', "directive other than #if"),
    ],
)
def test_what_has_no_translation_is_an_error_at_its_line(tmp_path, statement, words):
    text = device(f"a = 1;\n{statement}")
    ported, (finding,) = apply_one(tmp_path, text)
    assert ported == text
    assert (finding.id, finding.severity, finding.line) == ("inline-ptx", "error", 3)
    assert words in finding.message


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        (device(f"#if __CUDA_ARCH__ >= 900\n{WGMMA}\n#endif"), "warning"),
        (f"#define UNUSED {WGMMA}\n", "warning"),
        (device("USED", f"#define USED {WGMMA}\n"), "error"),
        (f"#ifndef A_H\n#define A_H\n{device(WGMMA)}#endif\n", "error"),
        (f"MY_QUALIFIERS void f() {{ {WGMMA} }}", "error"),
        ('__global__ void k() { [] { asm("exit;"); }(); }', "error"),
    ],
)
def test_it_is_a_warning_where_the_compiler_may_never_see_it(tmp_path, text, severity):
    assert [each.severity for each in apply_one(tmp_path, text)[1]] == [severity]


def test_a_line_is_translated_whole_or_not_at_all(tmp_path):
    text = device(f"{BREV} {WGMMA}")
    ported, findings = apply_one(tmp_path, text)
    assert (ported, len(findings)) == (text, 1)


def test_a_register_does_not_outlive_its_function(tmp_path):
    text = device('asm(".reg .pred p;");') + device('asm("@p mov.u32 %0, 1;" : "+r"(a));')
    assert [(each.line, each.severity) for each in apply_one(tmp_path, text)[1]] == [(5, "error")]


SHIFT = "#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\n"
SHIFTED = 'asm("shl.b32 %0, %0, " VALUE(N) ";" : "+r"(a));'


def test_a_macro_has_the_definition_that_is_in_force(tmp_path):
    text, _ = apply_one(tmp_path, device(f"#define N 1\n{SHIFTED}\n#undef N\n#define N 2\n{SHIFTED}", SHIFT))
    assert re.findall(r"shl<uint32_t>\(a, (\d)\)", text) == ["1", "2"]


def test_a_macro_of_macros_follows_their_redefinition(tmp_path):
    body = "#define N 1\nSTEP\n#undef N\n#define N 2\nSTEP"
    text, _ = apply_one(tmp_path, device(body, f"{SHIFT}#define STEP {SHIFTED}\n"))
    assert re.findall(r"shl<uint32_t>\(a, (\d)\)", text) == ["1", "2"]


def test_a_default_that_a_flag_may_replace_is_not_built_in(tmp_path):
    _, (finding,) = apply_one(tmp_path, device(SHIFTED, f"{SHIFT}#ifndef N\n#define N 1\n#endif\n"))
    assert "depends on N, which the build may set" in finding.message


def test_definitions_come_from_the_files_that_are_included(tmp_path):
    files = {"one.h": "#define N 1\n", "two.h": "#define N 2\n", "text.h": SHIFT}
    files |= {"a.cu": device(SHIFTED, '#include "text.h"\n#include "two.h"\n'), "b.cu": device(SHIFTED)}
    texts, (finding,) = apply(tmp_path, files)
    assert "shl<uint32_t>(a, 2)" in texts["a.cu"]
    assert (finding.path, "several definitions" in finding.message) == ("b.cu", True)


def test_a_parameter_cannot_capture_a_name_of_the_translation(tmp_path):
    macro = '#define REVERSE(brev) asm("brev.b32 %0, %0;" : "+r"(brev))\n'
    text, _ = apply_one(tmp_path, device("REVERSE(a);", macro))
    assert text.startswith(INCLUDE + macro)
    assert "a = hip_ptx::brev<uint32_t>(a);" in text


def test_an_address_that_is_a_macro_keeps_its_parentheses(tmp_path):
    text, _ = apply_one(tmp_path, device('asm("st.u32 [%0+4], 1;" :: "l"(NEXT));', "#define NEXT p + 1\n"))
    assert "(char*)(NEXT) + 4" in text


def test_a_macro_that_grows_without_bound_is_refused(tmp_path):
    chain = '#define M0 "brev.b32 %0, %0;"\n' + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    _, (finding,) = apply_one(tmp_path, device('asm(M40 : "+r"(a));', chain))
    assert "expands to more than" in finding.message


def test_line_ends_are_kept(tmp_path):
    text = '#pragma once\n#define TWICE(a) \\\n  asm("not.b32 %0, %0; not.b32 %0, %0;" \\\n  : "+r"(a))\n'
    text += device(BREV)
    assert apply_one(tmp_path, text.replace("\n", "\r\n"))[0] == apply_one(tmp_path, text)[0].replace(
        "\n", "\r\n"
    )


@pytest.mark.parametrize(
    ("before", "after", "above"),
    [
        ("#pragma once\n", "", "#pragma once\n"),
        ("/* a\n b */\n#ifndef A_H\n#define A_H\n", "#endif\n", "/* a\n b */\n#ifndef A_H\n#define A_H\n"),
        ("#ifndef NOMINMAX\n#define NOMINMAX\n#endif\n", "", ""),
    ],
)
def test_the_header_is_included_under_the_guard_only(tmp_path, before, after, above):
    assert apply_one(tmp_path, device(BREV, before) + after)[0].startswith(above + INCLUDE)


PIECES = st.sampled_from(
    [
        *BREV.split(),
        WGMMA,
        *"(){};:,#\"'",
        "\n",
        "\\\n",
        "/*",
        "*/",
        "asm",
        "M",
        "M(a)",
        "##",
        "#x",
        "x",
        "\n#define M(x) ",
        "\n#define M ",
        "\n#if X\n",
        "\n#else\n",
        "\n#endif\n",
        '"{ .reg .pred p;"',
        '"}"',
    ]
)


@settings(max_examples=600)
@given(st.lists(PIECES, max_size=14), st.lists(PIECES, max_size=8))
def test_any_source_only_gains_lines(tmp_path_factory, first, second):
    text = device(" ".join([*first, BREV, *second]))
    ported, _ = apply_one(tmp_path_factory.getbasetemp() / "fuzzed", text)
    lines = iter(ported.split("\n"))
    assert all(line in lines for line in text.split("\n"))


def test_the_headers_are_carried_only_where_needed(tmp_path):
    for name, body in (("with", BREV), ("without", "a = b;")):
        port_files(tmp_path / name, {"a.cu": device(body)})
        assert (tmp_path / name / "out/hip_compat/include/hip_compat/ptx/bits.h").exists() == (name == "with")


@pytest.mark.parametrize(("statement", "arch"), [(BREV, 800), (WGMMA + BREV, 700)])
def test_the_architecture_rises_only_for_ptx_that_translates(tmp_path, statement, arch):
    kernel = f"__global__ void k(int a, int b) {{\n#if __CUDA_ARCH__ >= 800\n{statement}\n#endif\n}}\n"
    port_files(tmp_path, {"a.cu": kernel})
    config = (tmp_path / "out/hip_compat/include/hip_compat/config.h").read_text()
    assert f"#define HIP_COMPAT_CUDA_ARCH {arch}\n" in config


def test_the_compiler_settles_a_warning(tmp_path, toolchain):
    kernel = (
        f"#define ON\n__global__ void k() {{\n#ifdef ON\n{WGMMA}\n#endif\n#ifdef OFF\n{WGMMA}\n#endif\n}}\n"
    )
    result = port_files(tmp_path, {"a.cu": kernel}, check=True)
    assert sorted(found(result, "inline-ptx")) == [("error", "a.cu", 4), ("warning", "a.cu", 7)]


def test_a_file_included_in_a_namespace_after_short_macros_compiles(tmp_path, toolchain):
    macros = "".join(f"#define {name} 1\n" for name in ("N", "M", "T", "K", "u32", "min(a, b)", "max(a, b)"))
    files = {
        "inner.cuh": device(BREV),
        "outer.cuh": 'namespace ptx {\n#include "inner.cuh"\n}\n',
        "a.cu": f'{macros}#include "outer.cuh"\n__global__ void k() {{ ptx::f(1, 2); }}\n',
    }
    result = port(write(tmp_path / "src", files), output=tmp_path / "out", archs="gfx942")
    assert ([unit.status for unit in result.units], result.findings) == (["compiled"], [])
