"""`rocready audit`"""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocready.cli.common import Arch, Json, finish, next_line
from rocready.cli.reports import Html, Reports, Sarif, check_writable
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.audit import AuditResult
    from rocready.report import Finding
    from rocready.report.page import Page, Table


def audit(
    repositories: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[REPOSITORY]...",
            help="A folder, a bare git directory, a git URL or owner/name. Several are compared.",
        ),
    ] = None,
    arch: Arch = None,
    compile: Annotated[bool, typer.Option("--compile", help="Compile its GPU units, for proof.")] = False,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            "--fail-on",
            metavar="WHAT",
            help="Exit with 1 on a verdict or a worse one (partial, cuda-only), a claim (stale, unfounded), "
            "any warning, or a finding's id. Separate several with commas.",
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take [tool.rocready.audit] from this TOML file.")
    ] = None,
    issues: Annotated[bool, typer.Option(help="Ask GitHub about its AMD issues.")] = True,
    github: Annotated[
        str | None, typer.Option(metavar="OWNER/NAME", help="Where its issues are, if no remote says so.")
    ] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Use no network at all.")] = False,
    as_json: Json = False,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write Markdown; with -, print it instead.")
    ] = None,
    sarif: Sarif = None,
    html: Html = None,
) -> None:
    """Say whether a repository really runs on AMD, and whether its own claim holds. Nothing in it is run."""
    from rocready.audit import compare
    from rocready.report.terminal import TerminalProgress

    prints_markdown = str(markdown) == "-"
    if prints_markdown and as_json:
        raise InputError("--json and --markdown - would both print: give Markdown a file")
    reports = Reports(sarif, html)
    if markdown and not prints_markdown:
        if os.path.realpath(markdown) in {os.path.realpath(path) for path in (sarif, html) if path}:
            raise InputError(f"two reports name {markdown}")
        check_writable(markdown, None)
    with TerminalProgress() as progress:
        whole = compare(
            repositories or ["."],
            archs=arch,
            compile=compile,
            fail_on=fail_on or None,
            config=config,
            issues=issues,
            github_name=github,
            offline=offline,
            sources=bool(sarif or html),
            progress=progress,
        )
    results = whole.repositories
    page = _page(results[0]) if len(results) == 1 else _joint_page(results, whole.findings)
    _write(page, results, reports, markdown)
    for each in results:
        each.sources = {}
    if prints_markdown:
        raise typer.Exit(0 if whole.ok else 1)
    if len(results) == 1:
        finish(results[0], [*_lines(page.tables), "", _next(results[0])], as_json=as_json)
    if not as_json:
        whole.findings = [each for each in whole.findings if each.severity == "error"]
    reasons = [f"{each.repository}: {each.reason}" for each in results]
    following = next_line("audit", results[0].repository, why="the findings and the way forward for one")
    finish(whole, [*reasons, *_lines(page.tables[:1]), "", following], as_json=as_json)


def _next(result: "AuditResult") -> str:
    calls = [shlex.split(step.command) for step in result.steps if step.command]
    ours = next((words[1:] for words in calls if words[0] == "rocready"), None)
    if ours and (result.verdict in ("cuda-only", "partial") or ours[0] == "verify"):
        return next_line(*ours, why="" if result.folder else "after the clone")
    if result.verdict in ("cuda-only", "no-gpu"):
        return next_line("audit", "OWNER/NAME", why="judge another project")
    return next_line("doctor", why="whether this machine is ready for it")


def _page(result: "AuditResult") -> "Page":
    from rocready.audit.summary import tables
    from rocready.report.page import Page

    name = Path.cwd().name if result.repository == "." else result.repository
    return Page("audit", name, result.findings, result.sources, tables=tables(result))


def _joint_page(results: Sequence["AuditResult"], findings: Sequence["Finding"]) -> "Page":
    from dataclasses import replace

    from rocready.audit.auditing import place
    from rocready.audit.summary import comparison, tables
    from rocready.report.page import Page

    sources = {place(each, path): lines for each in results for path, lines in each.sources.items()}
    details = [replace(t, title=f"{t.title}: {each.repository}") for each in results for t in tables(each)]
    return Page(
        "audit", f"{len(results)} repositories", findings, sources, tables=[comparison(results), *details]
    )


def _write(page: "Page", results: Sequence["AuditResult"], reports: Reports, markdown: Path | None) -> None:
    if reports.sarif:
        from rocready.report.as_sarif import sarif_log, sarif_run

        runs = []
        for each in results:
            folder = Path(each.folder) if each.folder else None
            anchor = min(each.sources, key=lambda path: (path.count("/"), path), default="README.md")
            runs.append(sarif_run(_page(each), folder, anchor, f"{each.repository}/" * (len(results) > 1)))
        reports.sarif.write_bytes(sarif_log(runs).encode())
    if reports.html:
        from rocready.report.as_html import to_html

        reports.html.write_bytes(to_html(page).encode())
    if markdown:
        from rocready.report.as_markdown import to_markdown

        write = sys.stdout.buffer.write if str(markdown) == "-" else markdown.write_bytes
        write(to_markdown(page).encode())


def _lines(tables: Sequence["Table"]) -> Iterator[str]:
    from rocready.report.terminal import aligned

    for table in tables:
        yield ""
        if table.commands:
            yield f"{table.title}:"
            for step, command in table.rows:
                yield from (f"  {step}", *([f"    {command}"] if command else []))
            continue
        yield from aligned([row for row in (table.header, *table.rows) if row])
