"""Build and run each program, and keep the report up to date."""

import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from rocready import __version__, process
from rocready.conformance.cases import Case, find_cases
from rocready.conformance.devices import Rig, choose_rig, identify
from rocready.conformance.results import ConformanceReport, Outcome, ProgramResult
from rocready.errors import InputError
from rocready.journal import write_atomically
from rocready.machine import diagnose, take_snapshot
from rocready.machine.privacy import anonymous_text
from rocready.port import port
from rocready.report import SILENT, Finding, Progress, Severity
from rocready.report.as_json import to_json
from rocready.verify import TargetResult, verify
from rocready.verify.single_file import build_program
from rocready.verify.verifying import check_timeout

DEFAULT_TIMEOUT = 300.0
_DETAIL_LINES = 12

Verdict = tuple[Outcome, str]


def run_conformance(
    names: Iterable[str] = (),
    *,
    archs: str | Iterable[str] | None = None,
    emulate: bool = False,
    folder: str | Path | None = None,
    output: str | Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    offline: bool = False,
    progress: Progress = SILENT,
) -> ConformanceReport:
    """Run the programs that `names` choose, or all, on this machine's cards or else with `emulate`.

    `folder` holds other programs than the package's. `output` is written after every program, so that a
    card that takes the machine down still leaves a report.
    """
    cases = find_cases(names, folder)
    check_timeout(timeout)
    rig = choose_rig(archs, emulate=emulate, timeout=timeout, offline=offline, progress=progress)
    report = ConformanceReport(
        rocready=__version__,
        date=time.strftime("%Y-%m-%d", time.gmtime()),
        system=anonymous_text(diagnose(take_snapshot(run_torch=False)).system),
        hip=rig.toolchain.version,
        devices=identify(rig, progress),
    )
    progress.notice(f"Running on {', '.join(each.name for each in report.devices)}.")
    with process.pool() as compilers:
        built = compilers.map(lambda case: _build(case, rig), cases)
        for done, (case, program) in enumerate(zip(cases, built, strict=True), 1):
            for arch, (outcome, detail) in zip(rig.archs, _verdicts(case, program, rig), strict=True):
                detail = anonymous_text("\n".join(line[:300] for line in detail.split("\n")[:_DETAIL_LINES]))
                report.results.append(ProgramResult(case.name, arch, outcome, case.digest, detail))
                report.findings += [
                    new for new in _findings(report.results[-1]) if new not in report.findings
                ]
            report.complete = done == len(cases)
            if output is not None:
                write_atomically(Path(output), f"{to_json(report)}\n".encode())
            progress.step("Programs", done, len(cases))
    return report


def _build(case: Case, rig: Rig) -> Path | Verdict:
    """What to run, or why there is nothing. A project is built when it is run."""
    if commands := case.commands:
        tool = commands[0].split()[0]
        absent = tool in ("cmake", "make") and not shutil.which(tool)
        return ("skipped", f"{tool} is not installed") if absent else case.source
    try:
        return build_program(case.source, rig.toolchain, rig.archs).path
    except InputError as error:
        # ROCm's libraries are packages of their own, and a missing one says nothing about the card.
        lacking = re.search(r"'((?:hip|roc|thrust)\S*)' file not found", str(error))
        return ("skipped", f"ROCm here has no {lacking[1]}") if lacking else ("not-built", str(error))


def _verdicts(case: Case, program: Path | Verdict, rig: Rig) -> Iterator[Verdict]:
    for arch in rig.archs:
        if not isinstance(program, Path):
            yield program
            continue
        with tempfile.TemporaryDirectory(prefix="rocready-") as scratch:
            if commands := case.commands:
                ported, how = Path(scratch, "port"), rig.how(commands[1], case.expected)
                port(program, output=ported, archs=[arch], check=False)
                done = verify(
                    ported, build=commands[0], run=how, archs=[arch], offline=True, timeout=rig.timeout
                )
                yield _judge(done.targets[0], [each for each in done.findings if each.severity == "error"])
            else:
                yield _judge(*rig.run(rig.how(shlex.quote(str(program)), case.expected), arch, Path(scratch)))


def _judge(result: TargetResult, errors: list[Finding]) -> Verdict:
    if result.matched:
        return "matched", ""
    detail = "\n".join(each.message for each in errors)
    if result.reached in ("translated", "compiled"):
        return "not-built", detail
    return "differed" if all(each.id == "wrong-output" for each in errors) else "failed", detail


def _findings(result: ProgramResult) -> list[Finding]:
    if result.outcome == "matched":
        return []
    severity: Severity = "warning" if result.outcome == "skipped" else "error"
    return [Finding(f"program-{result.outcome}", severity, f"{result.program}: {result.detail}")]
