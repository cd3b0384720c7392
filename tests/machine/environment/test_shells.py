"""A value reaches a program as it was given, or is refused."""

import random
import shutil
import subprocess

import pytest
from machine.environment.real_shells import PROGRAMS, variables_after

from rocready.errors import InputError
from rocready.machine.environment.shells import (
    SHELLS,
    Setting,
    render,
    shell_named,
    statement,
)

PIECES = [
    *" '\"\\`$!%^&|;<>()[]{}*?~#=:,@-/\n\r\t\x1b\x7faZ0",
    *"\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u2013\u00d1\u00e9\u4e2d\u2028\x85\U0001f600",
    *(
        "''",
        "\\\\",
        "$HOME",
        "${HOME}",
        "%PATH%",
        "=ls",
        ":~",
        "#>",
        "$(echo x >ran)",
        "`echo x >ran`",
        "\\\n",
    ),
]


def texts(seed, count=400):
    rng = random.Random(seed)
    return PIECES + ["".join(rng.choices(PIECES, k=rng.randint(1, 9))) for _ in range(count)]


def hostile():
    return [Setting(f"V{n}", *pair) for n, pair in enumerate(zip(texts(1), texts(2), strict=True))]


def accepted(settings, shell):
    for each in settings:
        try:
            statement(each, shell)
        except InputError:
            continue
        yield each


def written(folder, settings, shell):
    file = folder / "settings.ps1"
    file.write_bytes("".join(f"{line}\n" for line in render(settings, shell)).encode())
    return file


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_real_shell_reads_back_every_value(tmp_path, program):
    folder = "/opt/it's $(echo x >ran) \u00d1/bin"
    others = [Setting("GONE", None, "why"), Setting("NEVER", None), Setting("PATH", folder, prepend=True)]
    got = variables_after(program, written(tmp_path, hostile() + others, PROGRAMS[program]), GONE="1")
    assert {each.name: got.get(each.name) for each in hostile()} == {
        each.name: each.value for each in hostile()
    }
    assert "GONE" not in got
    assert got["PATH"].startswith(f"{folder}:") and got["PATH"].endswith(":/usr/bin:/bin")
    assert not (tmp_path / "ran").exists()


def test_reasons_pasted_at_the_prompt_of_zsh_run_nothing(tmp_path):
    if not shutil.which("zsh"):
        pytest.skip("zsh is not installed")
    lines = render([Setting("V", "1", reason) for reason in [*texts(3, 40), "a; touch ran"]], "zsh")
    pasted = "\n".join([*lines, "echo got-$V\n"]).encode()
    done = subprocess.run(
        ["zsh", "-fi"], input=pasted, cwd=tmp_path, capture_output=True, start_new_session=True
    )
    assert done.stdout.endswith(b"got-1\n")
    assert not (tmp_path / "ran").exists()


def test_a_shell_reads_back_a_dotenv_file(tmp_path):
    settings = list(accepted(hostile(), "dotenv"))
    file = written(tmp_path, settings, "dotenv")
    file.write_bytes(b"set -a\n" + file.read_bytes())
    got = variables_after("bash", file)
    assert len(settings) > 100
    assert [got[each.name] for each in settings] == [each.value for each in settings]


def test_python_dotenv_reads_back_a_dotenv_file(tmp_path):
    dotenv = pytest.importorskip("dotenv")
    settings = list(accepted(hostile(), "dotenv"))
    got = dotenv.dotenv_values(written(tmp_path, settings, "dotenv"))
    assert got == {each.name: each.value for each in settings}


@pytest.mark.parametrize("shell", ["powershell", "cmd", "dotenv", "docker", "dockerfile"])
def test_one_line_for_a_reason_and_one_for_a_value(shell):
    settings = list(accepted(hostile(), shell))
    text = "\n".join(render(settings, shell))
    assert len(text.splitlines()) == 2 * len(settings) > 200
    if shell == "powershell":
        assert text.isascii()
    if shell == "cmd":
        assert not set(text) & set("%!")
        assert not set("".join(text.splitlines()[::2])) & set('&|<>^"?')
        assert all(line.count('"') == 2 for line in text.splitlines()[1::2])


@pytest.mark.parametrize(
    ("shell", "expected"),
    [
        ("bash", ["export A='a $b'", "unset B", 'export PATH=/x"${PATH:+:$PATH}"']),
        ("fish", ["set -gx A 'a $b'", "set -e B", "set -gx PATH /x $PATH"]),
        ("cmd", ['set "A=a $b"', 'set "B="', 'set "PATH=/x;%PATH%"']),
        ("dotenv", ["A='a $b'", None, None]),
        ("docker", ["A=a $b", None, None]),
        ("dockerfile", ['ENV A="a \\$b"', None, 'ENV PATH="/x${PATH:+:$PATH}"']),
    ],
)
def test_spelling(shell, expected):
    settings = [Setting("A", "a $b"), Setting("B", None), Setting("PATH", "/x", prepend=True)]
    assert [statement(each, shell) for each in settings] == expected
    assert ("Unset B yourself" in render(settings, shell)[1]) == (expected[1] is None)


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("setting", [Setting("A;B", "1"), Setting("A\n", None), Setting("A", "\0")])
def test_refused_everywhere(shell, setting):
    with pytest.raises(InputError):
        render([setting], shell)


def test_names_of_shells():
    given = ["/usr/bin/zsh", "-bash", "PWSH.EXE", ".env", "C:\\Windows\\cmd.exe", "sh", "tcsh", ""]
    assert [*map(shell_named, given)] == ["zsh", "bash", "powershell", "dotenv", "cmd", "bash", None, None]
