"""`rocready setup`: plan the way to a working PyTorch or HIP compiler, and go it."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rocready.cli.common import Json, Yes, confirm, finish, next_line
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.machine.setup import Plan, PlannedStep, SetupResult

_USES = {
    "torch": ("run", "--", "python", "PROGRAM.py"),
    "hip": ("conformance",),
    "speech": ("speak", "--self-test"),
    "bench": ("bench",),
}


def _text(metavar: str, help_text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help_text)


def setup(
    goal: Annotated[
        str, _text("GOAL", "torch; hip, a compiler; or PyTorch with what speech or bench needs.", "--for")
    ] = "torch",
    gpu: Annotated[str | None, _text("NAME", "Plan for these cards or targets.", "--gpu", "--arch")] = None,
    system: Annotated[
        str | None, _text("NAME", "Plan for ubuntu-24.04, rhel-9, wsl2, windows, container, ...", "--os")
    ] = None,
    rocm: Annotated[str | None, _text("VERSION", "Take this ROCm, such as 6.4, or nightly.")] = None,
    packages: Annotated[bool, typer.Option("--packages", help="Install ROCm as system packages.")] = False,
    venv: Annotated[str | None, _text("DIR", "The virtual environment. Default: .venv-rocm.")] = None,
    python: Annotated[str | None, _text("PATH", "The interpreter that makes it.")] = None,
    project: Annotated[str | None, _text("DIR", "Also install its requirements, without CUDA pins.")] = None,
    script: Annotated[
        str | None, _text("FORMAT", "Print it as shell, powershell or dockerfile.", "--script", "--format")
    ] = None,
    output: Annotated[str | None, _text("FILE", "Save it as such a script.", "--output", "-o")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Carry the plan out, then run doctor.")] = False,
    index_url: Annotated[str | None, _text("URL", "Take the wheels from this index.")] = None,
    mirror: Annotated[str | None, _text("URL", "Fetch https://HOST/PATH from URL/HOST/PATH.")] = None,
    root: Annotated[str | None, _text("DIR", "Examine and change the system under DIR instead.")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Plan the way to a working PyTorch or HIP compiler, and with --apply go it."""
    from rocready.machine import setup as feature
    from rocready.machine.setup.saving import format_named

    if apply and (script is not None or output is not None):
        raise InputError("give either --apply or a script")
    kind = format_named(script) if script is not None else None
    request = feature.Request(
        goal=goal,
        gpu=gpu,
        os=system,
        rocm=rocm,
        packages=packages,
        venv=venv,
        python=python,
        project=project,
        root=root,
        index_url=index_url,
        mirror=mirror,
    )
    plan = feature.plan(request, here=apply)
    result = plan.result
    if not result.ok:
        _refuse(result, as_json, stderr=kind is not None)
    if output is not None and output != "-":
        result.script = feature.save_script(plan, output, kind)
        finish(result, [f"Wrote {output}."], as_json=as_json)
    if kind or output:
        result.script = feature.script(plan, kind)
        if not as_json:
            sys.stdout.buffer.write(result.script.encode())
        finish(result, [], as_json=as_json, stderr=True)
    if not apply:
        local = plan.situation and plan.situation.machine
        hint = "--apply carries this out" if local else "--script shell or -o FILE writes this as a script"
        ending = next_line(*sys.argv[1:], *(["--apply"] if local else ["-o", _script_name(plan)]))
        finish(
            result,
            [*_plan_lines(plan), *_speech(plan), f"Nothing was changed: {hint}.", ending],
            as_json=as_json,
        )
    _apply(plan, yes, as_json)


def _script_name(plan: "Plan") -> str:
    return "setup.ps1" if plan.situation and plan.situation.place.windows else "setup.sh"


def _refuse(result: "SetupResult", as_json: bool, stderr: bool) -> None:
    lines = []
    for each in result.alternatives:
        lines += ["", each.name, f"  + {each.gains}", f"  - {each.costs}"]
        lines += [f"    {each.command}"] * bool(each.command)
    finish(result, lines, as_json=as_json, stderr=stderr)


def _apply(plan: "Plan", yes: bool, as_json: bool) -> None:
    from rocready.machine import setup as feature
    from rocready.report.terminal import TerminalProgress, printable, show_findings

    show_findings(plan.result.findings, stderr=True)
    print(printable("\n".join(_plan_lines(plan))), file=sys.stderr)
    if any(not step.manual for step in plan.steps):
        confirm("Carry this out?", yes=yes)
    with TerminalProgress() as progress:
        result = feature.apply(plan, progress)
    if not as_json:
        result.findings = result.findings[len(plan.result.findings) :]
    applied = sum(step.status == "applied" and not step.manual for step in result.steps)
    lines = [f"Steps carried out: {applied}. Done before: {len(result.done)}."]
    lines += [f"`rocready undo {entry}` takes back its files." for entry in reversed(result.entries)]
    if result.doctor:
        verdict = "found no error" if result.doctor.ok else "found the errors above"
        lines += [*result.doctor.software, f"doctor {verdict}."]
        left = [step for step in result.steps if not step.status]
        lines += [line for step in left for line in _step_lines("Left to you:", step, marks=False)]
        lines += _speech(plan)
        if result.ok and plan.situation:
            request = plan.situation.request
            lines.append(next_line(*_USES[request.extra or request.wants], why="after that" * bool(left)))
    finish(result, lines, as_json=as_json)


def _speech(plan: "Plan") -> Iterator[str]:
    request = plan.situation and plan.situation.request
    if plan.software.venv and request and request.wants != "hip" and not request.extra:
        yield "For `speak` and `serve`, add --for speech, or run pip install '.[speech]' there from a clone."


def _plan_lines(plan: "Plan") -> Iterator[str]:
    yield plan.title
    yield from (f"  done: {summary}" for summary in plan.result.done)
    for number, step in enumerate(plan.result.steps, 1):
        yield from _step_lines(f"{number}.", step)


def _step_lines(label: str, step: "PlannedStep", *, marks: bool = True) -> Iterator[str]:
    yield f"{label} {step.summary}" + " (by hand)" * (step.manual and marks)
    yield from (f"     {line}" for line in (step.command or "").split("\n") if line)
    if step.irreversible:
        yield f"   undo cannot take this back. {step.irreversible}"
